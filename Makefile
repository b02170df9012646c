PYTHON ?= python3
BIN := .venv/bin

# cryptography's newest release has no build for Intel Macs, and would need a Rust compiler.
PINS := --constraint constraints.txt --only-binary cryptography
# uv is quicker, but does not read pip's settings, which a network may depend on.
install_packages = $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode $(PINS) $(1) \
	|| $(BIN)/pip install $(PINS) $(1)

.PHONY: demo test lint install

# The tests start many processes, and each would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE

demo: .venv/product
	@$(BIN)/studyplatform demo $(ARGS)

test: install
	$(BIN)/pytest --numprocesses=2 --dist=worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: .venv/product
	@echo "Installing the tools for tests."
	@$(call install_packages,--editable '.[dev]')
	@touch $@

.venv/product: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one with PYTHON=...")'
	@echo "Installing into .venv. The first time takes a minute or two."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet $(PINS) uv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi --list-gpus >/dev/null 2>&1; then \
		echo "There is no NVIDIA GPU, so PyTorch's CPU build will do. It saves 3 GB."; \
		$(BIN)/pip install --no-deps --no-compile --retries 1 --timeout 20 $(PINS) \
			--extra-index-url https://download.pytorch.org/whl/cpu torch; \
	fi
	@$(call install_packages,--editable .)
	@touch $@
