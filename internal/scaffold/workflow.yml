name: Decode speed

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: decodebench-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the merge base must be in the clone
          submodules: recursive
      # Install what the build command needs here.
      - uses: decodebench/decodebench@main # pin a commit, so that the measure does not change under you
        with:
          base: ${{ github.event.pull_request.base.sha }}...HEAD
          config: decodebench.yaml
