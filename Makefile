PYTHON ?= python3
BIN := .venv/bin
CORPORA ?= $(error Set CORPORA to the corpora folder)

.PHONY: demo test lint faults bench bench-service bench-input bench-dashboard bench-alerts soak

demo: .venv/base
	$(BIN)/moodtide demo

test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

faults: .venv/dev
	$(BIN)/python -m tests.faults

bench: .venv/dev
	$(BIN)/python -m benchmarks.speed $(CORPORA)

bench-service: .venv/dev
	$(BIN)/python -m benchmarks.service $(CORPORA)

bench-input: .venv/dev
	$(BIN)/python -m benchmarks.readers $(CORPORA)

bench-dashboard: .venv/dev
	$(BIN)/python -m benchmarks.dashboard $(CORPORA)

bench-alerts: .venv/dev
	$(BIN)/python -m benchmarks.alerts

soak: .venv/dev
	$(BIN)/python -m benchmarks.soak $(CORPORA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# This brings torch, which uv installs several times faster than pip.
.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[train,kafka,triton,dev]'
	touch $@ .venv/base
