# Every target sets up .venv for itself. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal
# Tests start Python hundreds of times, and each would compile solekit again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-full lint

demo: .venv/installed
	$(BIN)/solekit demo

test: .venv/installed-dev
	$(PYTEST) -m "not full"

# These need the Debian packages that .ci/run installs.
test-full: .venv/installed-dev .venv/micropython32
	$(PYTEST) -m full

lint: .venv/installed-dev .venv/micropython-stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/basedpyright
	$(BIN)/basedpyright --project firmware

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# In a folder of their own, as they would shadow CPython's modules.
.venv/micropython-stubs: | $(BIN)/python
	$(BIN)/pip install --quiet --target $@ 'micropython-rp2-stubs==1.29.*'

.venv/micropython32: | $(BIN)/python
	.ci/fetch-micropython32 $@
