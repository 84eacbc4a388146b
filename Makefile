RUNTIME := lib/libonnxruntime.so

.PHONY: build runtime demo test lint model-card

build: $(RUNTIME)
	go build -trimpath -o bin/dentinel ./cmd/dentinel

runtime: $(RUNTIME)

$(RUNTIME):
	scripts/fetch-runtime

demo: build
	bin/dentinel demo

# Go's cache cannot tell that the end-to-end tests depend on the binary that they build.
test: $(RUNTIME)
	go test -count=1 -timeout 15m ./...

lint:
	go vet ./...
	golangci-lint run
	cd train && ruff check && ruff format --check && mypy

# The simulated figures of docs/model-card.md.
model-card: $(RUNTIME)
	go run ./internal/eval/measure -phantoms 50

include $(wildcard make/*.mk)
