# docs/development.md says what each target needs besides Go.
PYTHON ?= python3
FUZZTIME ?= 10s

.PHONY: build dist try-dist test race race-packages purego neon fuzz lint lint-python cross generate check-generated engines accuracy trials check-trials bench parity profile model ci

build:
	CGO_ENABLED=0 go build -o decodebench .

dist:
	go run ./tools/dist

try-dist: dist
	tools/dist/try.sh

test:
	go test ./...

# The end-to-end tests are slow to build under the detector, so CI leaves them out.
race: race-packages
	go test -race -run 'Shown|CtrlC|Faulty|GPU|Publish' .

# The packages that start goroutines. Of the engine's long tests, it takes the one with the most threads.
race-packages:
	go test -race ./bench ./cuda ./metal ./engine/stdio ./engine/native/internal/pool ./engine/native/internal/kvcache ./internal/hub ./internal/telemetry ./internal/rapl ./results
	go test -race -run 'EveryDraftDepth' ./engine/native

# Every build tests the plain Go kernels against the assembly. This runs the engine on them alone.
purego:
	go test -tags purego -run 'Contract/mtp/(accounts|repeats)|FormatVersion' ./engine/native

# The arm64 kernels, under emulation. It fails if they are not the ones chosen.
neon:
	DECODEBENCH_TEST_KERNELS=neon GOARCH=arm64 go test -exec 'qemu-aarch64 -cpu neoverse-n1' -skip 'TestADraftIs|/go$$' \
		./engine/native/internal/kernel ./engine/native/internal/kvcache ./engine/native/internal/model

fuzz:
	go test ./internal/gguf -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./engine/native -run '^$$' -fuzz FuzzDamagedModel -fuzztime $(FUZZTIME)

lint:
	go vet ./...
	golangci-lint run
	cd tools/kernels && go vet ./... && golangci-lint run
	go mod tidy -diff

lint-python:
	$(PYTHON) -m ruff check tools
	$(PYTHON) -m ruff format --check tools
	$(PYTHON) -m mypy

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o /dev/null .
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -o /dev/null .

generate:
	go generate ./engine/...

check-generated: generate
	git diff --exit-code -- engine/native/internal/kernel

# Tests against real engines, a package at a time so that they do not starve one another.
engines:
	DECODEBENCH_TEST_ENGINES=1 go test -p 1 -count 1 -v -run 'TestReal' . ./engine/... ./internal/check ./internal/page
	DECODEBENCH_TEST_ENGINES=1 go test -p 1 -count 1 -v ./internal/parity ./examples/...

# How true the runner's figures are, and what it costs. Run it with the machine idle.
accuracy:
	DECODEBENCH_TEST_ENGINES=1 go test -run '^$$' -bench . -skip 'Gate|Peers|DraftSteps|Report' -benchtime 1x .

# The gate's false alarms and its power, on real engines. It takes over an hour, with the machine idle.
trials:
	DECODEBENCH_TEST_ENGINES=1 go test -run '^$$' -bench 'Gate$(TRIAL)' -benchtime 1x -timeout 4h .

# Whether check ever fails llama-server without cause, in 20 runs. CHECK_FLAGS chooses the grid.
check-trials:
	DECODEBENCH_TEST_ENGINES=1 go test -run '^$$' -bench FalseFailures -benchtime 1x -timeout 12h ./internal/check

# The built-in engine against PEERS, with the machine idle. See docs/performance.md.
bench:
	go test -run '^$$' -bench '$(or $(ONLY),Peers|DraftSteps)' -benchtime 1x -timeout 24h .

parity:
	DECODEBENCH_TEST_ENGINES=1 DECODEBENCH_TEST_FULL=1 go test -count 1 -timeout 2h -v ./internal/parity

profile:
	go run . profile

model:
	$(PYTHON) -m tools.embedded.train internal/models/decodebench-4m.gguf

ci:
	.ci/run
