# Thin wrappers over the CMake presets. Each installs what it is missing first.
.PHONY: demo test test-arm test-package test-stand-in test-sanitized test-races bench lint clean
.NOTPARALLEL:

JOBS ?= $(shell nproc)
BENCH_CASES ?= bench/cases.csv
build = scripts/build.sh $(1) $(JOBS)

demo:
	scripts/install-packages.sh build
	$(call build,release)
	examples/demo.sh build/release/batchmm build/demo

test:
	scripts/install-packages.sh build test python
	scripts/venv.sh build/venv -r scripts/test-requirements.txt
	$(call build,test)
	ctest --test-dir build/test --parallel $(JOBS) --output-on-failure

# The same tests, and a short run of each fuzzer, under AddressSanitizer and UBSan. With THINNING=N,
# the sweeps try one case in N, and the slowest tests of the model's timing and of the manual go.
THINNING ?= 1
slowest = |AscendTuning\.(IsNever|Still)|AscendProfile\.(Meets|NeverBeats)|cli\.manual
test-sanitized:
	scripts/install-packages.sh build test python clang
	scripts/venv.sh build/venv -r scripts/test-requirements.txt
	$(call build,sanitize)
	ASAN_OPTIONS=allocator_may_return_null=1:verify_asan_link_order=0 UBSAN_OPTIONS=print_stacktrace=1 \
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/leaks.supp:print_suppressions=0 \
	BATCHMM_TEST_THINNING=$(THINNING) \
	  ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure \
	  --exclude-regex '^build\.$(if $(filter 1,$(THINNING)),,$(slowest))'

# The tests with threads, under ThreadSanitizer. Archer tells it of OpenMP's synchronisation.
test-races:
	scripts/install-packages.sh build test clang
	$(call build,races) library_tests
	OMP_TOOL_LIBRARIES=$$(llvm-config-22 --libdir)/libarcher.so \
	TSAN_OPTIONS=ignore_noninstrumented_modules=1:allocator_may_return_null=1:halt_on_error=1 \
	  ctest --test-dir build/races --parallel $(JOBS) --output-on-failure \
	  --tests-regex 'Callers|Threads|RecentPlans|Spans.*f32|^Memory'

# On x86-64: cross-compiles, and holds the NEON kernels to the same reference under an emulator.
test-arm:
	scripts/install-packages.sh build arm
	$(call build,arm)
	ctest --test-dir build/arm --parallel $(JOBS) --output-on-failure

# Installs with pip in each way, then runs the PyTorch tests on the wheel.
test-package:
	scripts/install-packages.sh build python package
	scripts/install-torch.sh build/torch
	tests/build/pip_installed.sh build/torch/bin/python build/dist
	scripts/test-torch.sh build/torch build/dist/*.whl

# The GPU's Python tests, without a GPU. On one, run scripts/test-gpu.sh.
test-stand-in: test
	scripts/install-torch.sh build/torch
	scripts/test-stand-in.sh build/torch build/test

# For example: make bench BENCH_ARGS="--only decode --who batchmm,onednn,limit"
bench:
	scripts/install-packages.sh build
	bench/install-peers.sh build/peers
	scripts/install-torch.sh build/torch
	$(call build,bench)
	build/bench/bench/race $(BENCH_CASES) $(BENCH_ARGS)

lint:
	scripts/install-packages.sh build test python clang lint
	bench/install-peers.sh build/peers
	scripts/install-torch.sh build/torch
	scripts/lint.sh $(JOBS)

clean:
	rm -rf build
