PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test lint docs lowest

demo: .venv/.plain
	$(BIN)/leadline demo

test: .venv/.test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.docs
	$(BIN)/mkdocs build --strict

# The demo and the commands that it leaves out, at the lowest declared version of each dependency.
lowest: | $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install -q --python $(LOWEST) --resolution lowest-direct -r pyproject.toml .
	cd $(LOWEST) && bin/leadline --help >/dev/null && bin/leadline demo
	cd $(LOWEST) && bin/python ../../.ci/smoke.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install -q uv

.venv/.plain: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[docs]"
	touch $@

.venv/.test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --no-compile -e ".[test]"
	touch $@
