PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

# The tests start many processes, and each would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE

demo: install
	@$(BIN)/studyplatform demo $(ARGS)

test: install
	$(BIN)/pytest --numprocesses=2 --dist=worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
