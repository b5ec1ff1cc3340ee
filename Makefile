# `make run` and `make test` need only Python 3.11 to 3.13. Choose one with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
LOCK := requirements-lock.txt
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(LOCK)

.PHONY: run test lab lint outputs lock

run: .venv/installed  ## Run every notebook and print the report's path. ARGS go to `compendium run`.
	$(BIN)/compendium run $(ARGS)

test: .venv/installed  ## The tests, then strict nbval on the notebooks' stored outputs.
	$(BIN)/python -m pytest -m "not browser and not cluster"
	$(BIN)/python scripts/notebooks.py check

lab: .venv/installed  ## Open the notebooks in JupyterLab.
	$(BIN)/jupyter lab notebooks

outputs: .venv/installed  ## Refresh the stored outputs of every notebook, or of STUDIES.
	$(BIN)/python scripts/notebooks.py refresh $(STUDIES)

lint: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:  ## With uv, pin what pyproject.toml asks for, keeping the pins that still fit.
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("$(PYTHON) is not Python 3.11 to 3.13. Name one that is: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --editable ".[glmnet,test]"
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable ".[glmnet,test,cluster,dev]"
	@touch $@
