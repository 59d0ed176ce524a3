"""read.py READER QUERY.sql FOLDER runs a query on the view `landed`, and prints what it found as JSON."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb

Rows = Sequence[Sequence[object]]

EVENT_COLUMNS = """{id: BIGINT, createTime: TIMESTAMP, event: VARCHAR, country: VARCHAR, uuid: VARCHAR, url: VARCHAR,
    ua: VARCHAR, userId: BIGINT, status: INTEGER, bytes: BIGINT, price: DOUBLE, ok: BOOLEAN}"""


def data_files(root: Path) -> list[Path]:
    """Returns the files of an Iceberg table's current snapshot, or else those that Hive would read."""
    versions = [json.loads(path.read_bytes()) for path in root.rglob("[!.]*.metadata.json")]
    if not versions:
        paths = (path for path in root.rglob("*") if path.is_file())
        return [path for path in paths if not any(part[0] in "._" for part in path.relative_to(root).parts)]
    import fastavro

    def local(url: str) -> Path:
        return Path(url.removeprefix("file:").removeprefix("//"))

    table = max(versions, key=lambda version: version["last-sequence-number"])
    (snapshot,) = (s for s in table["snapshots"] if s["snapshot-id"] == table["current-snapshot-id"])
    deleted = 2
    return [
        local(entry["data_file"]["file_path"])
        for manifest in fastavro.reader(local(snapshot["manifest-list"]).open("rb"))
        for entry in fastavro.reader(local(manifest["manifest_path"]).open("rb"))
        if entry["status"] != deleted
    ]


def connect(files: list[str]) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    db.execute("SET VARIABLE files = ?", [files])
    return db


def parquet_layout(files: list[str]) -> str:
    db = connect(files)
    codecs = db.sql("SELECT DISTINCT compression FROM parquet_metadata(getvariable('files'))").fetchall()
    # Weir adds _rescued to the columns that it takes from a schema.
    types = db.sql("SELECT COLUMNS(lambda c: c != '_rescued') FROM read_parquet(getvariable('files'), hive_partitioning = false)").types
    names = (t.id if t.id in ("struct", "list") else str(t).removesuffix(" WITH TIME ZONE") for t in types)
    return " ".join([*(codec for (codec,) in codecs), *names])


def read_parquet(files: list[str], query: str) -> Rows:
    db = connect(files)
    db.execute("CREATE VIEW landed AS FROM read_parquet(getvariable('files'), hive_partitioning = false, filename = true)")
    return db.execute(query).fetchall()


def read_jsonl(files: list[str], query: str) -> Rows:
    db = connect(files)
    db.execute(f"""CREATE VIEW landed AS
        FROM read_ndjson(getvariable('files'), columns = {EVENT_COLUMNS}, hive_partitioning = false, filename = true)""")
    return db.execute(query).fetchall()


def read_with_pyarrow(files: list[str], query: str) -> Rows:
    """PyArrow decodes the files, and DuckDB only adds up."""
    import pyarrow.dataset

    dataset, db = pyarrow.dataset.dataset(files, format="parquet"), connect(files)
    db.register("batches", dataset.scanner(columns=[*dataset.schema.names, "__filename"]).to_reader())
    db.execute("CREATE VIEW landed AS SELECT *, __filename AS filename FROM batches")
    return db.execute(query).fetchall()


def read_with_spark(files: list[str], query: str) -> Rows:
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
    with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as spark:
        spark.read.parquet(*files).selectExpr("*", "_metadata.file_path AS filename").createTempView("landed")
        return spark.sql(query).collect()


READERS: dict[str, Callable[[list[str], str], Rows]] = {
    "parquet": read_parquet,
    "jsonl": read_jsonl,
    "pyarrow": read_with_pyarrow,
    "spark": read_with_spark,
}


def main(reader: str, query: Path, root: Path) -> None:
    paths = data_files(root)
    if not paths:
        sys.exit(f"{root} holds no data files")
    files = [str(path) for path in paths]
    rows = READERS[reader](files, query.read_text(encoding="utf-8"))
    found = {
        "files": len(paths),
        "bytes": sum(path.stat().st_size for path in paths),
        "layout": parquet_layout(files) if reader == "parquet" else "",
        "totals": sorted(" ".join(map(str, row)) for row in rows),
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
