PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: prove test lint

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
