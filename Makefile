RUNTIME := lib/libonnxruntime.so

.PHONY: build runtime demo test lint model-card

build: $(RUNTIME)
	go build -trimpath -o bin/dentinel ./cmd/dentinel

runtime: $(RUNTIME)

$(RUNTIME):
	scripts/fetch-runtime

demo: build
	bin/dentinel demo

test: $(RUNTIME)
	go test -timeout 15m ./...

lint:
	go vet ./...
	golangci-lint run
	cd train && ruff check && ruff format --check && mypy

# The simulated figures of docs/model-card.md.
model-card: $(RUNTIME)
	go run ./internal/eval/measure -phantoms 50
