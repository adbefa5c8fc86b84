PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

LEAN_HOME ?= .lean
LEAN_VERSION := 4.33
LEAN ?= $(if $(findstring version $(LEAN_VERSION).,$(shell lean --version 2>/dev/null)),lean)

.PHONY: prove test lint lean

prove: $(VENV)/.core
	$(BIN)/nofreelunch prove
	$(BIN)/nofreelunch finite theorem1
	$(BIN)/nofreelunch finite theorem2
	$(BIN)/nofreelunch finite sharp1
	$(BIN)/nofreelunch finite sharp2

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lean: $(VENV)/.dev $(if $(LEAN),,$(LEAN_HOME)/.installed-$(LEAN_VERSION))
	LEAN="$(or $(LEAN),$(abspath $(LEAN_HOME))/bin/lean)" \
		$(BIN)/pytest -v -n 2 --dist worksteal --durations 3 tests/lean/check_with_lean.py

# The stamp comes last, so an install that was cut short is done again.
$(LEAN_HOME)/.installed-$(LEAN_VERSION):
	@command -v micromamba >/dev/null || { echo "make lean needs micromamba to install Lean, or" \
		"Lean $(LEAN_VERSION) itself: make lean LEAN=/path/to/lean" >&2; exit 1; }
	@echo Installing Lean from conda-forge. The first time, this takes a minute.
	for attempt in 1 2 3; do \
		micromamba create --yes --quiet --prefix "$(abspath $(LEAN_HOME))" \
			--override-channels --channel conda-forge lean4=$(LEAN_VERSION) && break; \
	done
	"$(LEAN_HOME)/bin/lean" --version
	@touch "$@"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"nofreelunch needs Python 3.11 or later: name one with make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	@echo Installing the dependencies. The first time, this takes a minute.
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ $(VENV)/.core
