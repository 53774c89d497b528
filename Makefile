# Every target makes what it needs in .venv and build/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip install --quiet
export PATH := $(BIN):$(PATH)

SOURCES := CMakeLists.txt pyproject.toml \
	$(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
CPP_FILES := $(shell find cpp tests bench examples -name '*.[ch]pp' -o -name '*.[ch]')
SITE = $$($(BIN)/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
CONFIGURE = $(BIN)/cmake -G Ninja -DCMAKE_PREFIX_PATH="$(SITE)" --log-level=WARNING
# Lists one extra's requirements, so that adding them does not build the package again.
EXTRA := import sys, tomllib; \
	print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies'][sys.argv[1]], sep='\n')

.PHONY: demo test test-python test-native sanitize lint bench-env clean
.PRECIOUS: .venv/extra-%

demo: .venv/installed .venv/extra-demo
	$(BIN)/python examples/wind_farm.py

test: test-python test-native

test-python: .venv/installed .venv/extra-test
	$(BIN)/python -m pytest -q

test-native: .venv/tools
	$(CONFIGURE) -B build/native -DQUADRABO_TESTS=ON
	$(BIN)/cmake --build build/native
	$(BIN)/ctest --test-dir build/native --output-on-failure

sanitize: .venv/tools
	$(CONFIGURE) -B build/sanitize -DQUADRABO_TESTS=ON -DQUADRABO_SANITIZE=ON \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-Og -g1 -D_GLIBCXX_ASSERTIONS"
	$(BIN)/cmake --build build/sanitize
	$(BIN)/ctest --test-dir build/sanitize --output-on-failure

lint: .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

bench-env: .venv/installed .venv/extra-bench

clean:
	rm -rf .venv build

.venv/tools:
	$(PYTHON) -m venv .venv
	$(PIP) cmake ninja cmeel-eigen pybind11 scikit-build-core numpy
	touch $@

.venv/installed: .venv/tools $(SOURCES)
	@echo "Building quadrabo; the first time takes a minute or two."
	$(PIP) --no-build-isolation --config-settings=build-dir=build/wheel .
	touch $@

.venv/extra-%: .venv/tools pyproject.toml
	$(BIN)/python -c "$(EXTRA)" $* > $@.txt
	$(PIP) -r $@.txt
	touch $@
