# Needs Python 3.11 or later. To choose one: make test BASE_PYTHON=python3.13
BASE_PYTHON ?= python3
VENV := .venv
PYTHON := $(VENV)/bin/python
VENV_READY := $(VENV)/.ready
PIP_INSTALL := pip install --quiet --disable-pip-version-check
WORKERS ?= 2
# A file stays with one worker, so that its fixtures are made once.
TEST_WITHOUT_VM := pytest -m "not vm" --numprocesses $(WORKERS) --dist loadfile

# What `make quick` leaves to `make test`: guests, servers, databases, browsers, wheels, CPU times and generated cases.
SLOW_TESTS := bench costs docs editor examples firecracker fuzz packaging playground properties rig sandboxes service sql \
	checker/test_soundness.py checker/test_sheet_soundness.py \
	frames/test_agreement.py frames/test_commands.py memory/test_errors.py triage/test_against_cpython.py triage/test_bounds.py

.PHONY: help demo quick test lint docs grammars editor
help:
	@echo 'make demo           compute fields over an example table'
	@echo 'make quick          run the tests that matter for most changes, in a few minutes'
	@echo 'make test           run every test, ending with test-vm'
	@echo 'make test-vm        run the tests that need real Firecracker'
	@echo 'make test-lowest    run all but test-vm on the lowest declared dependency versions'
	@echo 'make test-spark     run the Spark recipe on a local PySpark (needs Java)'
	@echo 'make test-installs  install from a wheel and a git URL on each of PYTHONS, and run the main job'
	@echo 'make lint           check style, types and the layers'
	@echo 'make docs           write the function reference again'
	@echo 'make grammars       write the parser tables again, after a change to a grammar'
	@echo 'make bench          measure speed against hand-written Python and other engines'
	@echo 'make fuzz           run the long property tests and the fuzzers'
	@echo 'make editor         build the editor again from its sources (needs Node)'

demo: $(VENV_READY)
	@$(PYTHON) docs/examples/demo.py

quick: $(VENV_READY)
	$(PYTHON) -m $(TEST_WITHOUT_VM) --quiet $(SLOW_TESTS:%=--ignore tests/%)

test: $(VENV_READY)
	$(PYTHON) -m $(TEST_WITHOUT_VM)
	@$(MAKE) --no-print-directory test-frames-lowest test-vm

lint: $(VENV_READY)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(VENV)/bin/lint-imports

docs: $(VENV_READY)
	$(PYTHON) -X utf8 -m tests.docs.reference > docs/functions.md

grammars: $(VENV_READY)
	$(PYTHON) -m tests.structure.grammars

editor:
	cd escalate/_service/editor/source && npm install --ignore-scripts --no-audit --no-fund \
		&& npx prettier --log-level warn --write '*.js' '*.css' && node build.js

# An environment that works is updated in place, since something else may be running from it.
# Dependency groups need pip 25.1.
$(VENV_READY): pyproject.toml
	@$(BASE_PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "exprlang needs Python 3.11 or later: name one with BASE_PYTHON=python3.13")'
	@$(PYTHON) -m pip --version >/dev/null 2>&1 || $(BASE_PYTHON) -m venv --clear $(VENV)
	$(PYTHON) -m $(PIP_INSTALL) 'pip>=25.1'
	$(PYTHON) -m $(PIP_INSTALL) --editable '.[frames,server,wasm]' --group test --group lint
	@touch $@

include tests/rig/rig.mk tests/bench/bench.mk tests/frames/frames.mk tests/fuzz/fuzz.mk tests/packaging/packaging.mk
