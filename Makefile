# Every target makes what it needs in .venv and build/.
PYTHON ?= python3
VENV := .venv
# A prefix that holds Eigen, in place of the environment's copy.
EIGEN :=
# Compilers at once. Ninja's own default is more than there are cores.
JOBS := $(shell getconf _NPROCESSORS_ONLN)
# Those that are supported, oldest first.
PYTHONS := 3.11 3.12 3.13 3.14 3.15
CLANG := $(or $(shell command -v clang++-14),clang++)
# Where and how the package is built from source.
WHEEL_DIR := build/wheel
CMAKE_DEFINES := QUADRABO_LEVELS=best
# One further copy of the library shows that the loader finds it, and each costs a whole build.
HWCAPS := -DQUADRABO_HWCAPS=$(if $(filter x86_64,$(shell uname -m)),x86-64-v3,none)

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile
export PATH := $(BIN):$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
# pip compiles no module, so with this set, each process that a test starts would compile NumPy.
unexport PYTHONDONTWRITEBYTECODE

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

# $(call with_python,version,name) runs make in an environment of that Python's own.
with_python = $(MAKE) PYTHON=build/python$1/bin/python VENV=build/venv-$2 WHEEL_DIR=build/wheel-$2
# Each worker has a core to itself.
PYTEST_PARALLEL := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n $(JOBS)

.PHONY: demo test test-quick test-python test-pythons test-newest test-strict test-native \
	test-package test-subdirectory test-integrations check-clang wheel install-wheel test-wheel \
	test-git-install test-aarch64 test-mingw test-libcxx release-check docs sanitize \
	sanitize-threads lint bench-env bench-build bench-native clean
.PRECIOUS: $(VENV)/extra-% build/python%/bin/python
# Targets share one environment, and each build uses every core already.
.NOTPARALLEL:

demo: $(VENV)/installed $(VENV)/extra-demo
	$(BIN)/python examples/wind_farm.py

test: test-python test-native

test-python: $(VENV)/installed $(VENV)/extra-test
	$(PYTEST_PARALLEL)

# Without the statistical tests, which take many runs each.
test-quick: $(VENV)/installed $(VENV)/extra-test
	$(PYTEST_PARALLEL) --ignore tests/quality

test-pythons: $(PYTHONS:%=test-on-%)

test-on-%: build/python%/bin/python
	$(call with_python,$*,$*) test-quick

# The newest Python and the other compiler, in one build that is made for a quick compile.
test-newest: build/python$(lastword $(PYTHONS))/bin/python
	CXX=$(CLANG) $(call with_python,$(lastword $(PYTHONS)),newest) test-strict \
		CMAKE_DEFINES="QUADRABO_LEVELS=baseline CMAKE_CXX_FLAGS_RELEASE=-O1"

# The variable reaches the processes that the tests start.
test-strict: $(VENV)/installed $(VENV)/extra-test
	PYTHONWARNINGS=error $(PYTEST_PARALLEL) -W error tests/storage tests/cli

check-clang: $(VENV)/tools
	$(call build,clang,-DCMAKE_CXX_COMPILER=$(CLANG) -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0)

test-integrations: $(VENV)/installed $(VENV)/extra-test-integrations
	$(BIN)/python -m pytest -q tests/integrations

test-native: $(VENV)/tools
	$(call build,native,-DQUADRABO_TESTS=ON -DQUADRABO_HWCAPS=none -DCMAKE_CXX_FLAGS_RELEASE=-O1)
	$(call ctest,native)

# The files in tools/toolchains name the packages that these two need.
test-aarch64: $(VENV)/tools
	$(call build,aarch64,--toolchain $(CURDIR)/tools/toolchains/aarch64.cmake -DQUADRABO_TESTS=ON)
	$(call ctest,aarch64)

test-mingw: $(VENV)/tools
	$(call build,mingw,--toolchain $(CURDIR)/tools/toolchains/mingw.cmake -DQUADRABO_TESTS=ON \
		-DCMAKE_CXX_FLAGS_RELEASE=-O1)
	$(call ctest,mingw)

# As on a Mac: Clang, its own standard library, and no OpenMP. A missing #include shows too.
test-libcxx: $(VENV)/tools
	$(call build,libcxx,-DQUADRABO_TESTS=ON -DQUADRABO_HWCAPS=none -DCMAKE_CXX_COMPILER=$(CLANG) \
		-DCMAKE_CXX_FLAGS="-stdlib=libc++ -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES" \
		-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON)
	$(call ctest,libcxx)

# The install is moved before it is used, which shows that it holds no absolute path.
test-package: $(VENV)/tools
	$(call build,release,-DQUADRABO_TESTS=ON $(HWCAPS))
	$(call ctest,release)
	rm -rf build/prefix
	$(BIN)/cmake --install build/release --prefix build/staged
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

sanitize-threads: $(VENV)/tools
	$(call build,threads,-DQUADRABO_TESTS=ON -DQUADRABO_SANITIZE_THREADS=ON -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1") --target test_background
	$(call ctest,threads) -R background

# What CI leaves out, because each part compiles the core again or needs PyTorch, and rarely fails.
release-check: build/eigen5
	$(MAKE) EIGEN=build/eigen5 test-subdirectory
	$(MAKE) sanitize sanitize-threads test-package check-clang test-newest
	$(MAKE) VENV=build/venv-wheel $(WHEEL_DIR)/built install-wheel test-python \
		test-integrations test-wheel

wheel: dist/.built

# Takes the place of a build from source, for the targets that follow.
install-wheel: dist/.built $(VENV)/tools
	$(PIP) --force-reinstall --no-deps dist/*.whl
	touch $(VENV)/installed

test-wheel: dist/.built $(VENV)/extra-test-integrations
	$(BIN)/python -m pytest -q tests/packaging/wheel

# It compiles the latest commit from scratch, and leaves out what is not committed.
test-git-install: $(VENV)/extra-test
	$(BIN)/python -m pytest -q tests/packaging/git

docs: $(VENV)/extra-docs
	$(BIN)/mkdocs build
	@echo "Open build/site/index.html"

lint: $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

bench-env: $(VENV)/installed $(VENV)/extra-bench

MARCH := native
bench-build: $(VENV)/tools
	$(call build,bench-$(MARCH),-DQUADRABO_BENCH=ON -DCMAKE_CXX_FLAGS=-march=$(MARCH))

bench-native: bench-build
	build/bench-$(MARCH)/bench/native/microbenchmarks --benchmark_out=build/bench-$(MARCH).json $(ARGS)

clean:
	rm -rf $(VENV) build dist

# That version from the PATH, or else from conda-forge.
build/python%/bin/python:
	python$* -m venv --without-pip build/python$* 2> /dev/null || \
		micromamba create --quiet --yes --prefix $(CURDIR)/build/python$* -c conda-forge python=$*

build/eigen5:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ -c conda-forge eigen=5

$(VENV)/tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) cmake ninja cmeel-eigen pybind11 scikit-build-core numpy
	touch $@

# One build serves every environment of this Python.
$(WHEEL_DIR)/built: $(SOURCES) | $(VENV)/tools
	@echo "Building quadrabo; the first time takes a minute or two."
	rm -f $(WHEEL_DIR)/*.whl
	$(BIN)/python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir $(WHEEL_DIR) \
		--config-settings=build-dir=$(WHEEL_DIR) $(CMAKE_DEFINES:%=--config-settings=cmake.define.%) .
	touch $@

$(VENV)/installed: $(VENV)/tools $(WHEEL_DIR)/built
	$(PIP) --force-reinstall --no-deps $(WHEEL_DIR)/*.whl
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
