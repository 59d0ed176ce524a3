"""Answers requests for Spark and PyIceberg, a line of JSON each: iceberg_engines.py JARS

A request names a catalog by its properties, and has either "sql" for Spark or "python" to evaluate.
"""

import json
import os
import sys
import traceback

from pyiceberg.catalog import load_catalog
from pyspark.sql import SparkSession

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # the JVM prints too
spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.driver.extraClassPath", sys.argv[1] + "/*")
    .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.sql.codegen.wholeStage", "false")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
sessions = {}


def run_sql(properties, statement):
    # A SQL catalog goes by its name in Spark, so each needs a session of its own.
    known = json.dumps(properties, sort_keys=True)
    if known not in sessions:
        session = sessions[known] = spark.newSession()
        session.conf.set("spark.sql.catalog.weir", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in {**properties, "cache-enabled": "false"}.items():
            session.conf.set(f"spark.sql.catalog.weir.{key}", value)
        session.conf.set("spark.sql.defaultCatalog", "weir")
    session = sessions[known]
    spark._jvm.SparkSession.setActiveSession(session._jsparkSession)
    return " | ".join(" ".join(map(str, row)) for row in session.sql(statement).collect())


def run_python(properties, table_name, expression):
    catalog = load_catalog("weir", **properties)
    try:
        return str(eval(expression, {"table": catalog.load_table(table_name)}))
    finally:
        catalog.close()


for line in sys.stdin:
    request = json.loads(line)
    try:
        if "sql" in request:
            reply = {"answer": run_sql(request["catalog"], request["sql"])}
        else:
            reply = {"answer": run_python(request["catalog"], request["table"], request["python"])}
    except Exception:
        reply = {"error": traceback.format_exc()[-6000:]}
    print(json.dumps(reply), file=replies, flush=True)
spark.stop()
