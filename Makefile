# Thin wrappers over the CMake presets. Each installs what it is missing first.
.PHONY: demo test test-arm test-arm-quick test-manual test-package test-stand-in test-sanitized \
  test-races bench lint lint-quick clean
.NOTPARALLEL:

SHELL := bash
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
# the sweeps try one case in N, and the slowest tests go.
THINNING ?= 1
if_thinned = $(if $(filter 1,$(THINNING)),,$(1))
slowest = |AscendTuning\.(IsNever|Still|Cures)|AscendProfile\.(Meets|NeverBeats|ALong)|cli\.manual
slowest_in_python = test_demo or half_of_l1 or loaded_once_a_core or takes_no_memory_beyond \
  or tune_goes_on or a_tuned_table or a_tuned_plan_is_never or a_long_table
test-sanitized:
	scripts/install-packages.sh build test python clang
	scripts/venv.sh build/venv -r scripts/test-requirements.txt
	$(call build,sanitize)
	ASAN_OPTIONS=allocator_may_return_null=1:verify_asan_link_order=0 UBSAN_OPTIONS=print_stacktrace=1 \
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/leaks.supp:print_suppressions=0 \
	BATCHMM_TEST_THINNING=$(THINNING) PYTEST_ADDOPTS="$(call if_thinned,-k 'not ($(slowest_in_python))')" \
	  ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure \
	  --exclude-regex '^build\.$(call if_thinned,$(slowest))'

# The tests with threads, under ThreadSanitizer. Archer tells it of OpenMP's synchronisation.
test-races:
	scripts/install-packages.sh build test clang
	$(call build,races) library_tests aclnn_tests stand_in_tests
	OMP_TOOL_LIBRARIES=$$(llvm-config-22 --libdir)/libarcher.so \
	TSAN_OPTIONS=ignore_noninstrumented_modules=1:allocator_may_return_null=1:halt_on_error=1 \
	  ctest --test-dir build/races --parallel $(JOBS) --output-on-failure \
	  --tests-regex 'Callers|Threads|RecentPlans|(Spans|InnermostAxis|RandomShapes).*f32|^Memory|cuda.streams'

# On x86-64: cross-compiles, and holds the NEON kernels to the same reference under an emulator.
test-arm test-arm-quick: test-%:
	scripts/install-packages.sh build arm
	$(call build,$*)
	BATCHMM_TEST_THINNING=$(THINNING) ctest --test-dir build/$* --parallel $(JOBS) --output-on-failure \
	  $(call if_thinned,--exclude-regex 'SameBits\.(Alone|OnAnyNumber)')

# The manual's own make, cmake and pip commands. For some: make test-manual ONLY='cmake or pip'
test-manual:
	scripts/install-packages.sh build python package
	scripts/venv.sh build/venv -r scripts/test-requirements.txt
	source scripts/choose-compiler.sh && CC=$${CC:-gcc} CXX=$${CXX:-g++} PYTHONDONTWRITEBYTECODE=1 \
	  build/venv/bin/python -m pytest -v -p no:cacheprovider -k '$(ONLY)' tests/build/test_manual_builds.py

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

lint lint-quick:
	scripts/install-packages.sh build test python clang lint
	bench/install-peers.sh build/peers
	scripts/install-torch.sh build/torch
	scripts/lint.sh $@ $(JOBS)

clean:
	rm -rf build
