# Every target installs what it lacks: Debian packages on the system, Python packages in .venv, jars in a cache.
PYTHON ?= python3
VENV ?= .venv
BUILD ?= build/dev
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bergy
JOBS ?= $(shell nproc)

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# Packages are compiled when first imported, which is quicker than at install, provided that it is kept.
unexport PYTHONDONTWRITEBYTECODE

JARS := org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0 org.xerial:sqlite-jdbc:3.50.3.0
C_FILES = $(shell find include src cli python examples tests tools -name '*.[ch]')

.PHONY: help system configure python demo wheel test test-c test-python test-sanitized test-install test-interop \
        test-threads test-stack test-services test-trino sanitized fuzzer fuzz soak soak-faults \
        soak-sanitized jars bench lint lint-quick tidy format clean
ifeq ($(filter soak-%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-15s %s\n", $$1, $$2 }' Makefile

system:
	@tools/need.sh cc=build-essential cmake=cmake ninja=ninja-build pkg-config=pkg-config $(PYTHON)=python3
	@tools/need.sh zlib.h=zlib1g-dev sqlite3.h=libsqlite3-dev cmocka.h=libcmocka-dev
	@tools/need.sh libcurl.so.4=libcurl4 libexpat.so.1=libexpat1 libyaml-0.so.2=libyaml-0-2 openssl=openssl

$(VENV)/pyvenv.cfg: | system
	@PYTHON=$(PYTHON) tools/need.sh ensurepip.py=python3-venv Python.h=python3-dev
	$(PYTHON) -m venv $(VENV)

$(VENV)/.group-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	@touch $@

configure: system $(VENV)/pyvenv.cfg
	@cmake -B $(BUILD) -G Ninja -DBERGY_TESTS=ON -DBERGY_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python \
	    $(if $(CI),-DBERGY_WERROR=ON) >/dev/null

python: configure ## Build the package and the command, and make both usable from .venv
	@cmake --build $(BUILD) --target bergy_extension bergy_command
	@echo $(CURDIR)/python > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/bergy.pth"
	@ln -sf $(abspath $(BUILD))/bergy $(BIN)/bergy
	@$(BIN)/python tools/make_scripts.py

demo: python $(VENV)/.group-demo ## Load 336,776 flights into a table, query it, append, and look back
	@bash examples/demo.sh

wheel: system $(VENV)/.group-wheel ## Build the sdist, and a wheel that holds the package, the command and the codecs, in dist/
	tools/build_wheel.sh

test: test-c test-python ## Run the C and Python tests

test-c: configure
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

test-python: python $(VENV)/.group-test
	@tools/need.sh zsh=zsh fish=fish mandb=man-db groff=groff-base
	@cmake --build $(BUILD) --target libbergy.so
	$(BIN)/python -m pytest -q --numprocesses $(JOBS) --dist loadfile tests/python tests/compatibility $(ARGS)

sanitized: configure
	cmake -B build/sanitized -G Ninja --log-level=WARNING -DBERGY_TESTS=ON -DBERGY_SANITIZE=address,undefined \
	    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1
	cmake --build build/sanitized

test-sanitized: sanitized python $(VENV)/.group-test ## Run the C tests, and reads with faults, under ASan and UBSan
	ctest --test-dir build/sanitized --parallel $(JOBS) --output-on-failure --no-tests=error
	$(BIN)/python -m pytest -q tests/sanitized $(ARGS)

test-threads: configure ## Run threads that share handles under ThreadSanitizer
	cmake -B build/threads -G Ninja --log-level=WARNING -DBERGY_TESTS=ON -DBERGY_SANITIZE=thread \
	    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1
	cmake --build build/threads --target reliability_threads
	build/threads/tests/reliability_threads

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
FUZZ = env PYTHONPATH=tests $(BIN)/python -m fuzz.run --build build/fuzz --seconds $(FUZZ_SECONDS)
fuzzer: python $(VENV)/.group-test
	@tools/need.sh clang=clang llvm-symbolizer-14=llvm-14
	@tools/need.sh "$$(clang -print-resource-dir)/include/sanitizer/asan_interface.h=libclang-rt-14-dev"
	cmake -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang -DBERGY_TESTS=ON -DBERGY_FUZZ=ON \
	    -DBERGY_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -gline-tables-only'
	cmake --build build/fuzz --target fuzzer

fuzz: fuzzer ## Fuzz the parsers, each of FUZZ_TARGETS (or all) for FUZZ_SECONDS of CPU time
	$(FUZZ) $(FUZZ_TARGETS) $(ARGS)

# The load takes every core, and each of the other parts one.
SOAK_PARTS = soak-sanitized soak-faults $(patsubst tests/fuzz/targets/%.c,soak-fuzz-%,$(wildcard tests/fuzz/targets/*.c))
soak soak-%: export BERGY_SOAK = 1

soak: sanitized fuzzer test-threads $(VENV)/.group-services ## Run the whole of the reliability tests
	cmake --build $(BUILD)
	@tools/need.sh libpq.so.5=libpq5
	$(BIN)/python -m pytest -q -s tests/python/test_limits.py tests/python/test_crowd.py tests/services/test_crowd.py
	$(MAKE) --no-print-directory --keep-going --output-sync --jobs $(JOBS) $(SOAK_PARTS)

soak-faults:
	ctest --test-dir $(BUILD) --verbose --tests-regex '^reliability_' --no-tests=error

soak-sanitized:
	BERGY_THREADS=1 build/sanitized/tests/reliability_faults

soak-fuzz-%:
	$(FUZZ) $*

test-install: configure wheel ## Check `pip install` of the wheel and the sdist, and `cmake --install`
	cmake --build $(BUILD)
	tools/check_install.sh $(BUILD)

jars:
	@tools/need.sh java=default-jdk-headless mvn=maven
	@tools/fetch_jars.sh $(CACHE)/jars build/jars $(JARS)

test-interop: python $(VENV)/.group-interop jars ## Share tables with Spark, PyIceberg and DuckDB
	$(BIN)/python -m pytest -q tests/interop $(ARGS)

test-stack: python $(VENV)/.group-stack jars ## Work inside Dagster, rivers and Ray, and with the newest DuckDB
	$(BIN)/python -m pytest -q tests/stack $(ARGS)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target build/newest-duckdb duckdb
	PYTHONPATH=build/newest-duckdb $(BIN)/python -m pytest -q tests/python/duckdb $(ARGS)

test-services: python test-threads $(VENV)/.group-services jars ## Work on real catalogs and stores, which start on loopback
	@tools/need.sh libpq.so.5=libpq5 libmariadb.so.3=libmariadb3
	$(BIN)/python -m pytest -q tests/services --ignore tests/services/test_trino.py $(ARGS)

test-trino: python $(VENV)/.group-services ## Share tables with Trino, which is a large download
	$(BIN)/python -m pytest -q tests/services/test_trino.py $(ARGS)

bench: python $(VENV)/.group-bench jars ## Measure against PyIceberg, Polars, DuckDB and Spark; ARGS=--help lists options
	$(BIN)/python -m bench --data $(CACHE)/bench $(ARGS)

lint: lint-quick tidy ## Check formatting, static analysis, types, layers and declarations

lint-quick: configure $(VENV)/.group-lint
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	ruff format --check --quiet
	ruff check --quiet
	mypy
	$(BIN)/python tools/check_layers.py
	tools/check_declarations.sh build/headers

tidy: configure $(VENV)/.group-lint
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy -p $(BUILD) --quiet

format: $(VENV)/.group-lint ## Format the C and Python sources
	@clang-format -i $(C_FILES)
	ruff check --quiet --select I --fix
	ruff format --quiet

clean: ## Remove what was built
	rm -rf build dist python/bergy/*.so
