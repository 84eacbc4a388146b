.PHONY: bench

# Needs an idle machine, and dcm2niix and SimpleITK beside the tests' peers.
bench: build
	DENTINEL_TEST_PEERS=required go test ./internal/bench -run '^$$' -bench 'Receive|Load|Analyze|Latency' -benchtime 1x -count 3 -timeout 30m
	DENTINEL_TEST_PEERS=required go test ./internal/bench -run '^$$' -bench 'Scans|History' -benchtime 1x -timeout 30m
