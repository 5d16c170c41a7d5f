PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-downloads lint install

demo: $(READY)
	$(BIN)/czest demo

test: $(READY)
	$(BIN)/pytest

test-downloads: $(READY)
	$(BIN)/pytest -m network

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=benchmark/speed $(BIN)/mypy benchmark/speed/*.py
	PYTHONPATH=benchmark:metrics $(BIN)/lint-imports

install: $(READY)

# torch goes first, so that no other package pulls in a different build of it.
$(READY): setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
