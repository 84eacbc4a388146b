RUNTIME := lib/libonnxruntime.so
RUNTIME_LICENCES := lib/licences/ThirdPartyNotices.txt
VERSION := $(shell scripts/version)
PREFIX ?= /usr/local

.PHONY: build runtime demo test lint model-card install stage package vulncheck chaos chaos-ci bench bank-table

build: $(RUNTIME)
	go build -trimpath -ldflags "-X dentinel/internal/version.release=$(VERSION)" -o bin/dentinel ./cmd/dentinel

runtime: $(RUNTIME)

$(RUNTIME):
	scripts/fetch-runtime

$(RUNTIME_LICENCES):
	scripts/fetch-runtime --licences

# Under sudo, where Go may not be on the PATH, it installs what "make build" left.
install: $(if $(and $(SUDO_USER),$(wildcard bin/dentinel)),,build)
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && scripts/stage "$$stage" && "$$stage/install" "$(PREFIX:~/%=$(HOME)/%)"

# All that the tarball, the .deb and the container image hold.
stage: build $(RUNTIME_LICENCES)
	scripts/stage dist/stage
	install -D -m 644 -t dist/stage/share/doc/dentinel/licences/onnxruntime lib/licences/*
	umask 022 && go run -trimpath ./deploy/sbom dist/stage $(VERSION) $$(scripts/fetch-runtime --version)

package: stage
	scripts/package $(VERSION)

# It asks the Go vulnerability database, so it needs the internet.
vulncheck: build
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -mode binary bin/dentinel

demo: build
	bin/dentinel demo

# Go's cache cannot tell that the end-to-end tests depend on the binary that they build.
test: $(RUNTIME)
	go test -count=1 -timeout 20m ./...

lint:
	go vet ./...
	golangci-lint run
	shellcheck scripts/* deploy/install deploy/make-secrets deploy/debian/p* .ci/run .ci/tools .ci/installs
	cd train && ruff check && ruff format --check && mypy

# The simulated figures of docs/model-card.md.
model-card: $(RUNTIME)
	go run ./internal/research/eval/measure -phantoms 50

SEED ?= 1

# Kills and outages under 20 senders, on one machine and then on a cluster: see docs/scaling.md.
chaos:
	go test -count=1 -timeout 40m -v -run '^TestChaos' ./internal/node -faults 200 -senders 20 -seed $(SEED)

chaos-ci:
	go test -count=1 -timeout 20m -v -race -run '^TestChaos' ./internal/node -faults 20 -senders 4 -seed $(SEED)

# Needs an idle machine, and dcm2niix and SimpleITK beside the tests' peers.
bench: build
	DENTINEL_TEST_PEERS=required go test ./internal/testkit/bench -run '^$$' -bench 'Receive|Load|Analyze|Latency|Reader' -benchtime 1x -count 3 -timeout 30m
	DENTINEL_TEST_PEERS=required go test ./internal/testkit/bench -run '^$$' -bench 'Scans|History' -benchtime 1x -timeout 30m

# The simulated figures of docs/bank.md.
bank-table: build
	site=$$(mktemp -d) && trap 'rm -rf "$$site"' EXIT && \
	go run ./internal/research/simulate -out "$$site" && \
	bin/dentinel bank build --scans "$$site/scans" --records "$$site/records.csv" --out "$$site/bank" && \
	bin/dentinel bank eval "$$site/bank"
