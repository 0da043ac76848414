# Thin wrappers over the CMake presets. Each installs what it is missing first.
.PHONY: demo test bench lint clean
.NOTPARALLEL:

JOBS ?= $(shell nproc)
BENCH_CASES ?= bench/cases.csv
build = scripts/build.sh $(1) $(JOBS)

demo:
	scripts/install-packages.sh build
	$(call build,release)
	examples/demo.sh build/release/batchmm build/demo

test:
	scripts/install-packages.sh build test
	$(call build,test)
	ctest --test-dir build/test --parallel $(JOBS) --output-on-failure

# For example: make bench BENCH_ARGS="--only decode --who batchmm,onednn,limit"
bench:
	scripts/install-packages.sh build
	bench/install-peers.sh build/peers
	$(call build,bench)
	build/bench/bench/race $(BENCH_CASES) $(BENCH_ARGS)

lint:
	scripts/install-packages.sh build test lint
	bench/install-peers.sh build/peers
	scripts/lint.sh $(JOBS)

clean:
	rm -rf build
