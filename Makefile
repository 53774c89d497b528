# Every target makes what it needs in .venv and build/.
PYTHON ?= python3
VENV := .venv
# A prefix that holds Eigen, in place of the environment's copy.
EIGEN :=
# Compilers at once. Ninja's own default is more than there are cores.
JOBS := $(shell getconf _NPROCESSORS_ONLN)

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet
export PATH := $(BIN):$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

SOURCES := CMakeLists.txt pyproject.toml README.md \
	$(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
CPP_FILES := $(shell find cpp tests bench examples -name '*.[ch]pp' -o -name '*.[ch]')
SITE = $$($(BIN)/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
# Lists one extra's requirements, so that adding them does not build the package again.
EXTRA := import sys, tomllib; \
	print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies'][sys.argv[1]], sep='\n')

# $(call build,folder,options) and $(call ctest,folder)
build = $(BIN)/cmake -G Ninja -B build/$1 --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
	-U Eigen3_DIR -DCMAKE_PREFIX_PATH="$(or $(abspath $(EIGEN)),$(SITE))" $2 && \
	$(BIN)/cmake --build build/$1
ctest = $(BIN)/ctest --test-dir build/$1 --output-on-failure --no-tests=error

.PHONY: demo test test-quick test-python test-native test-package test-subdirectory test-integrations \
	wheel install-wheel test-wheel sanitize lint bench-env bench-native clean
.PRECIOUS: $(VENV)/extra-%
# Targets share one environment, and each build uses every core already.
.NOTPARALLEL:

demo: $(VENV)/installed $(VENV)/extra-demo
	$(BIN)/python examples/wind_farm.py

test: test-python test-native

test-python: $(VENV)/installed $(VENV)/extra-test
	$(BIN)/python -m pytest -q

# Without the statistical tests, which take many runs each.
test-quick: $(VENV)/installed $(VENV)/extra-test
	$(BIN)/python -m pytest -q --ignore tests/quality

test-integrations: $(VENV)/installed $(VENV)/extra-test-integrations
	$(BIN)/python -m pytest -q tests/integrations

test-native: $(VENV)/tools
	$(call build,native,-DQUADRABO_TESTS=ON)
	$(call ctest,native)

# The install is moved before it is used, which shows that it holds no absolute path.
test-package: $(VENV)/tools
	$(call build,native,-DQUADRABO_TESTS=ON)
	rm -rf build/prefix
	$(BIN)/cmake --install build/native --prefix build/staged
	mv build/staged build/prefix
	$(call build,package,-S tests/packaging/consumer -Dquadrabo_ROOT="$(CURDIR)/build/prefix")
	$(call ctest,package)

test-subdirectory: $(VENV)/tools
	$(call build,subdirectory,-S tests/packaging/consumer -DQUADRABO_SOURCE="$(CURDIR)")
	$(call ctest,subdirectory)

sanitize: $(VENV)/tools
	$(call build,sanitize,-DQUADRABO_TESTS=ON -DQUADRABO_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_CXX_FLAGS_DEBUG="-Og -g1 -D_GLIBCXX_ASSERTIONS")
	$(call ctest,sanitize)

wheel: dist/.built

# Takes the place of a build from source, for the targets that follow.
install-wheel: dist/.built $(VENV)/tools
	$(PIP) --force-reinstall --no-deps dist/*.whl
	touch $(VENV)/installed

test-wheel: dist/.built $(VENV)/extra-test-integrations
	$(BIN)/python -m pytest -q tests/packaging/wheel

lint: $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

bench-env: $(VENV)/installed $(VENV)/extra-bench

MARCH := native
bench-native: $(VENV)/tools
	$(call build,bench-$(MARCH),-DQUADRABO_BENCH=ON -DCMAKE_CXX_FLAGS=-march=$(MARCH))
	build/bench-$(MARCH)/bench/native/microbenchmarks --benchmark_out=build/bench-$(MARCH).json $(ARGS)

clean:
	rm -rf $(VENV) build dist

$(VENV)/tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) cmake ninja cmeel-eigen pybind11 scikit-build-core numpy
	touch $@

$(VENV)/installed: $(VENV)/tools $(SOURCES)
	@echo "Building quadrabo; the first time takes a minute or two."
	$(PIP) --no-build-isolation --config-settings=build-dir=build/wheel .
	touch $@

$(VENV)/extra-%: $(VENV)/tools pyproject.toml
	@$(BIN)/python -c "$(EXTRA)" $* > $@.txt
	$(PIP) -r $@.txt
	touch $@

# `build` makes the sdist, and the wheel from that.
dist/.built: $(SOURCES)
	$(MAKE) $(VENV)/extra-wheel
	rm -rf dist build/unrepaired
	$(BIN)/pyproject-build --outdir build/unrepaired -Ccmake.define.QUADRABO_LEVELS=all .
	$(BIN)/auditwheel repair --wheel-dir dist build/unrepaired/*.whl
	mv build/unrepaired/*.tar.gz dist
	touch $@
