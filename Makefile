PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt
# PyTorch has no builds for Intel Macs. Without it, the detector is not installed, typed or tested.
ifneq ($(shell uname -sm),Darwin x86_64)
TORCH ?= torch==2.16.0
endif
ifdef TORCH
TEST_EXTRAS := baselines,test
else
TEST_EXTRAS := test
endif
# Many tests wait on servers. Files keep their order, as database tests must come before a browser starts.
IN_PARALLEL := --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: run test types pytest install bench check-install requirements

run: .venv/.server
	@exec $(BIN)/ssdd-server serve

# mypy uses one core, so the tests run beside it.
test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	@$(MAKE) --no-print-directory --jobs 2 types pytest

types: .venv/.test
	$(BIN)/mypy $(if $(TORCH),,-p ssdd_eval -p ssdd_server -p ssdd_client)

pytest: .venv/.test
	$(BIN)/pytest $(IN_PARALLEL)

install: .venv/.bench

bench: .venv/.bench
	@for script in benchmarks/[a-z]*.py; do echo "== $$script"; $(BIN)/python $$script || exit; done

check-install:
	$(PYTHON) tests/packaging/check_install.py $(TORCH)

# Run after changing the dependencies in pyproject.toml. Pins that still fit are kept.
requirements: .venv/.server
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra server --universal --python-version 3.14 --quiet \
		--no-annotate --custom-compile-command "make requirements" --output-file requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing the server into .venv"
	@$(INSTALL) --editable '.[server]'
	@touch $@

.venv/.test: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing the server, the detector and the test tools into .venv"
	@$(INSTALL) --editable '.[$(TEST_EXTRAS)]' $(TORCH)
	@touch .venv/.server $@

.venv/.bench: .venv/.test
	@echo "Installing the benchmarks' peers into .venv"
	@$(INSTALL) --editable '.[bench]'
	@touch $@
