.PHONY: test-frames-lowest test-spark
test-frames-lowest: $(VENV_READY)
	$(PYTHON) -m $(PIP_INSTALL) --upgrade --target $(VENV)/lowest-polars $$($(PYTHON) tests/packaging/floors.py | grep ^polars)
	PYTHONPATH=$(VENV)/lowest-polars $(PYTHON) -m $(TEST_WITHOUT_VM) --quiet tests/frames

test-spark:
	$(BASE_PYTHON) -m venv $(VENV)-spark
	$(VENV)-spark/bin/python -m $(PIP_INSTALL) --editable '.[frames]' pandas pyarrow 'pyspark>=4'
	SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$(CURDIR)/$(VENV)-spark/bin/python $(VENV)-spark/bin/python docs/examples/spark.py
