PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
CORPORA ?= $(error Set CORPORA to the corpora folder)

.PHONY: demo test lint faults soak ablations
.PHONY: bench bench-labels bench-interfaces bench-gpu bench-service bench-input bench-dashboard bench-alerts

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

bench-interfaces: .venv/dev
	$(BIN)/python -m benchmarks.interfaces $(CORPORA)

# onnxruntime-gpu takes the place of onnxruntime, in an environment of its own.
bench-gpu: .venv/dev
	$(BIN)/uv venv --quiet --clear build/gpu
	$(BIN)/uv pip install --quiet --python build/gpu --editable '.[train,triton,dev]'
	$(BIN)/uv pip uninstall --quiet --python build/gpu onnxruntime
	$(BIN)/uv pip install --quiet --python build/gpu 'onnxruntime-gpu[cuda,cudnn]'
	build/gpu/bin/python -m benchmarks.gpu $(CORPORA)

bench-labels: .venv/dev
	$(BIN)/python -m benchmarks.adaptation $(CORPORA)

ablations: .venv/dev
	$(BIN)/python -m benchmarks.ablations $(CORPORA)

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
