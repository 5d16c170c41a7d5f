PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
LOWEST := .venv/lowest
NEWEST := .venv/newest

.PHONY: demo test test-downloads test-lowest test-newest check-gpu lint install

demo: $(READY)
	$(BIN)/czest demo

test: $(READY)
	$(BIN)/pytest

test-downloads: $(READY)
	$(BIN)/pytest -m network

# The tests, with each direct dependency at its lower bound in setup.cfg.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -n '/setuptools/!s/^ \{4\}\([^ ]*\)>=\([^,]*\).*/\1==\2/p' setup.cfg > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet -c $(LOWEST)/pins.txt torch
	$(LOWEST)/bin/pip install --quiet -c $(LOWEST)/pins.txt -e '.[dev]'
	$(LOWEST)/bin/pytest

# The tests, with the newest versions that setup.cfg allows.
test-newest:
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet -e '.[dev]'
	$(NEWEST)/bin/pytest

check-gpu: $(READY)
	@$(BIN)/python benchmark/speed/check_gpu.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=benchmark/speed $(BIN)/mypy benchmark/speed/*.py benchmark/tools/*.py
	PYTHONPATH=benchmark:metrics $(BIN)/lint-imports

install: $(READY)

# torch goes first, so that no other package pulls in a different build of it.
$(READY): setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
