# docs/development.md says what each target needs besides Go.
PYTHON ?= python3
FUZZTIME ?= 10s

.PHONY: build test race purego fuzz lint lint-python cross generate check-generated engines accuracy trials parity profile model ci

build:
	CGO_ENABLED=0 go build -o decodebench .

test:
	go test ./...

# The end-to-end tests are slow under the detector, so it takes those that run the most at once.
# It leaves out the statistics, which are long and start no goroutine.
race:
	go test -race $$(go list ./... | grep -Ev '/(decodebench|compare|bisect|history)$$' | grep -v /examples)
	go test -race -run 'Shown|CtrlC|Faulty|GPU' .

purego:
	go test -tags purego ./engine/native/...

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
	DECODEBENCH_TEST_ENGINES=1 go test -p 1 -count 1 -v -run 'TestReal' . ./engine/...
	DECODEBENCH_TEST_ENGINES=1 go test -p 1 -count 1 -v ./internal/parity ./examples/...

# How true the runner's figures are, and what it costs. Run it with the machine idle.
accuracy:
	DECODEBENCH_TEST_ENGINES=1 go test -run '^$$' -bench . -skip BenchmarkGate -benchtime 1x .

# The gate's false alarms and its power, on real engines. It takes over an hour, with the machine idle.
trials:
	DECODEBENCH_TEST_ENGINES=1 go test -run '^$$' -bench 'Gate$(TRIAL)' -benchtime 1x -timeout 4h .

parity:
	DECODEBENCH_TEST_ENGINES=1 DECODEBENCH_TEST_FULL=1 go test -count 1 -timeout 2h -v ./internal/parity

profile:
	go test ./engine/native -run '^$$' -bench Decode -cpuprofile cpu.pprof
	go tool github.com/google/pprof -top -nodecount 20 cpu.pprof

model:
	$(PYTHON) -m tools.embedded.train internal/models/decodebench-4m.gguf

ci:
	.ci/run
