# A short front for CMake. For example: make test BUILD=build/debug OPTIONS=-DCMAKE_BUILD_TYPE=Debug
BUILD ?= build
OPTIONS ?=
JOBS ?= $(shell nproc)

# $(call build,FOLDER,OPTIONS). CMake's own make must not inherit this one's flags.
build = cmake -S . -B $(1) $(2) $(OPTIONS) && MAKEFLAGS=-s cmake --build $(1) --parallel $(JOBS)
CTEST = cd $(BUILD) && ctest --output-on-failure --no-tests=error

.PHONY: all demo test test-gpu test-packages test-python test-sanitizer test-coverage \
    test-mutants test-abi test-windows test-arm64 fuzz examples benchmarks bench bench-allocators \
    bench-copies bench-dropin bench-explain bench-opencv bench-peers bench-scaling bench-torch \
    lint lint-python clean
.NOTPARALLEL:

all:
	$(call build,$(BUILD))

demo:
	@scripts/install-packages.sh build
	$(call build,$(BUILD))
	$(BUILD)/bin/millpond replay examples/traces/segment_varsize_infer.csv

test:
	@scripts/install-packages.sh build test
	$(call build,$(BUILD),-DMILLPOND_TESTS=ON)
	$(CTEST) -LE gpu --parallel $(JOBS)

# One at a time, because these tests read how much of the GPU's memory is in use.
test-gpu:
	$(call build,$(BUILD),-DMILLPOND_TESTS=ON)
	$(CTEST) -L gpu --parallel 1

# Makes every kind of package, and uses each from outside the checkout. ARGUMENTS are pytest's.
test-packages:
	@scripts/install-packages.sh build packages venv
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) MAKEFLAGS=-s tests/packages/run.sh $(BUILD) $(ARGUMENTS)

test-python:
	scripts/test-python.sh $(BUILD)

# On a GPU: compute-sanitizer on the examples.
test-sanitizer: examples
	scripts/test-sanitizer.sh $(BUILD)

# docs/testing.md says what these do. Each builds in a folder of its own.
test-coverage test-windows test-arm64:
	scripts/$@.sh $(BUILD)/$(@:test-%=%)

test-mutants:
	@scripts/install-packages.sh build test pip
	scripts/test-mutants.py $(BUILD)/mutants

test-abi:
	scripts/check-abi.sh $(BUILD)/abi

# Short seeded runs, or with SECONDS_EACH=600 a search.
fuzz:
	scripts/fuzz.sh $(BUILD)/fuzz $(SECONDS_EACH)

# The CUDA programs, which need nvcc.
examples:
	$(call build,$(BUILD),-DMILLPOND_CUDA_EXAMPLES=ON)

benchmarks:
	$(call build,$(BUILD),-DMILLPOND_BENCH=ON)

# Every figure of docs/performance.md, and the README's chart. For some: make bench PARTS="traces"
bench:
	bench/all.sh $(BUILD) $(PARTS)

# Millpond beside its peers. For the choices: make bench-allocators ARGUMENTS=--help
bench-allocators: benchmarks
	$(BUILD)/bench/millpond-bench $(ARGUMENTS)

# Copies and pinned allocation beside the driver's. For the choices: ARGUMENTS=--help
bench-copies: benchmarks
	$(BUILD)/bench/millpond-bench-copies $(ARGUMENTS)

# Programs with and without `millpond run`. For the choices: make bench-dropin ARGUMENTS=--help
bench-dropin: examples
	bench/dropin/compare.py --millpond $(BUILD)/bin/millpond --examples $(BUILD)/examples/bin \
	    $(ARGUMENTS)

# The stalls that `millpond explain` must name. For the choices: make bench-explain ARGUMENTS=--help
bench-explain: examples
	bench/explain.py --millpond $(BUILD)/bin/millpond --stalls $(BUILD)/examples/bin/stalls \
	    $(ARGUMENTS)

# Needs an OpenCV with CUDA: make bench-opencv OpenCV_DIR=/opt/opencv/lib/cmake/opencv4
bench-opencv:
	$(if $(OpenCV_DIR),,$(error Set OpenCV_DIR to the folder that holds OpenCVConfig.cmake))
	$(call build,$(BUILD),-DMILLPOND_BENCH=ON -DOpenCV_DIR="$(OpenCV_DIR)")
	bench/opencv/compare.py --millpond $(BUILD)/bin/millpond \
	    --program $(BUILD)/bench/opencv/opencv_pipeline $(ARGUMENTS)

# Needs PyTorch and the Python package. For the choices: make bench-torch ARGUMENTS=--help
bench-torch:
	bench/torch/compare.py $(ARGUMENTS)

# RMM and PyTorch for CUDA 13, in the versions that the benchmarks are written for, and Matplotlib.
bench-peers:
	python3 -m pip install --no-deps --upgrade --target $(BUILD)/peers \
	    librmm-cu13==26.6.0 'rapids-logger==0.2.*' torch==2.11.0
	python3 -m pip install --upgrade --target $(BUILD)/chart matplotlib

bench-scaling: benchmarks
	bench/scaling.sh $(BUILD)

lint:
	scripts/check-format.sh
	scripts/check-layers-test.sh
	scripts/check-layers.sh
	$(call build,$(BUILD),-DMILLPOND_TESTS=ON -DMILLPOND_BENCH=ON)
	scripts/check-library.sh $(BUILD)/lib/libmillpond.so
	scripts/check-tidy.sh $(BUILD)

# Needs ruff and mypy.
lint-python:
	scripts/check-python.sh

clean:
	rm -rf $(BUILD)
