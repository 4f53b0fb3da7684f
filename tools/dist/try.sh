#!/usr/bin/env bash
# Installs the last commit in both ways, from this system's archive under dist/ and from a clone, and
# uses each as a new user would: in an empty folder, with an empty home.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/archive" "$scratch/clone"

cd "$repository/dist"
shasum -a 256 --check --quiet SHA256SUMS
tar -xzf "$(grep -o "decodebench_.*_$(go env GOOS)_$(go env GOARCH).tar.gz" SHA256SUMS)" --strip-components 1 -C "$scratch/archive"
git clone --quiet "file://$repository" "$scratch/source"
GOBIN=$scratch/clone go install -C "$scratch/source" .

small=(--context '512,1k' --draft '0,2' --threads 1)
for way in archive clone; do
	mkdir "$scratch/$way/home" "$scratch/$way/work"
	cd "$scratch/$way/work"
	run() { env -i HOME="$scratch/$way/home" PATH=/usr/bin:/bin "$scratch/$way/decodebench" "$@"; }
	run --version
	run sweep "${small[@]}" --runs 3
	run report .decodebench/runs/*.jsonl --format html >report.html
	run check "${small[@]}"
	run gate native native "${small[@]}" --runs 3 --inconclusive pass
done
echo "Both work."
