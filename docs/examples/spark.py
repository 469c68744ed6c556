"""Fields and a report on Spark. `make test-spark` runs this on a local one."""

import pyarrow as pa
from pyspark.sql import SparkSession

import exprlang

fields = exprlang.FieldSet({"net": "=ROUND(price*qty,2)", "label": 'f"{region}: {net}"'})
summary = exprlang.Summary({"revenue": "=SUM(net)"}, by=["region"])
options = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
spark = SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
rows = [{"id": n, "region": ["EU", "US"][n % 2], "price": n / 1000, "qty": n % 7 or None} for n in range(20_000)]
orders = spark.createDataFrame(rows, "id long, region string, price double, qty long").repartition(3)

PRICED = pa.schema([("id", pa.int64()), ("region", pa.string()), ("net", pa.float64()), ("label", pa.string())])
REPORT = pa.schema([("region", pa.string()), ("revenue", pa.float64())])


def price(batches):
    for batch in batches:
        yield fields.evaluate_frame(batch).select(PRICED.names).cast(PRICED)


def summarise(group):
    return summary.evaluate_frame(group.sort_by("id")).cast(REPORT)


priced = orders.mapInArrow(price, "id long, region string, net double, label string")
report = priced.groupBy("region").applyInArrow(summarise, "region string, revenue double")

expected = [row | fields.evaluate(row) for row in rows]
assert [tuple(row) for row in priced.sort("id").collect()] == [tuple(map(row.get, PRICED.names)) for row in expected]
assert [row.asDict() for row in report.sort("region").collect()] == summary.evaluate(expected)
print(f"Spark {spark.version} gives what the row evaluator does, in {len(rows):,} rows and their report.")
spark.stop()
