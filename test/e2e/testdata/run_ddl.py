"""Runs scripts from `weir ddl` in Spark, and prints the rows of the tables that they make.

Standard input holds a list of requests: see `sparkRead` in real_ddl_test.go.
"""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def rows_of(spark: SparkSession, script: str, table: str) -> list[str]:
    # As the least careful shell would.
    for statement in script.split(";")[:-1]:
        spark.sql(statement)
    rows = spark.sql(f"select to_json(struct(*)) from `{table}`").collect()
    spark.sql(f"drop table `{table}`")
    spark.sql("reset mapreduce.input.fileinputformat.input.dir.recursive")
    return sorted(row[0] for row in rows)


def main() -> None:
    jars, out = sys.argv[1:]
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.extraClassPath", f"{jars}/*")
        .config("spark.driver.extraJavaOptions", "-Duser.timezone=UTC")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.hive.convertMetastoreParquet", "false")
        .config("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true")
        .enableHiveSupport()
        .getOrCreate()
    )
    answers: list[list[str]] = []
    for request in json.load(sys.stdin):
        try:
            answers.append(rows_of(spark, **request))
        except Exception as error:  # one table's failure must not hide the others' rows
            answers.append([str(error)[:2000]])
    Path(out).write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
