.PHONY: bank-table

# The simulated figures of docs/bank.md.
bank-table: build
	site=$$(mktemp -d) && trap 'rm -rf "$$site"' EXIT && \
	go run ./internal/bank/simulate -out "$$site" && \
	bin/dentinel bank build --scans "$$site/scans" --records "$$site/records.csv" --out "$$site/bank" && \
	bin/dentinel bank eval "$$site/bank"
