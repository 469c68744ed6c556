.PHONY: test-lowest
test-lowest:
	$(BASE_PYTHON) -m venv --clear $(VENV)-lowest
	$(BASE_PYTHON) tests/packaging/floors.py > $(VENV)-lowest/floors.txt
	$(VENV)-lowest/bin/python -m $(PIP_INSTALL) 'pip>=25.1'
	$(VENV)-lowest/bin/python -m $(PIP_INSTALL) --constraint $(VENV)-lowest/floors.txt --editable '.[frames,server,wasm]' --group test
	$(VENV)-lowest/bin/python -m $(TEST_WITHOUT_VM)

# Each must be one that a user who is not root can run. The git URL installs the last commit.
PYTHONS ?= python3.11 python3.15

.PHONY: test-installs
test-installs: $(VENV_READY)
	PYTHONS='$(PYTHONS)' $(PYTHON) -m pytest tests/packaging/installs.py
