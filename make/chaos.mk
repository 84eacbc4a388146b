.PHONY: chaos chaos-ci

SEED ?= 1

# Kills and outages under 20 senders, on one machine and then on a cluster: see docs/scaling.md.
chaos:
	go test -count=1 -timeout 40m -v -run '^TestChaos' ./internal/node -faults 200 -senders 20 -seed $(SEED)

chaos-ci:
	go test -count=1 -timeout 20m -v -race -run '^TestChaos' ./internal/node -faults 20 -senders 4 -seed $(SEED)
