"""Reads files with DuckDB, PyArrow, Spark and Hive's SerDe, and spells what they find.

Standard input holds a JSON object for each read: see `request` in readers_test.go.
"""

import json
import math
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Context
from functools import cache
from itertools import pairwise
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql.functions import from_json
from pyspark.sql.types import AtomicType, StringType, StructField, StructType


@dataclass
class Request:
    reader: str
    path: str
    typed_like: str
    where: list[str] | None
    out: str

    def holds(self, ending: str) -> bool:
        return ending in Path(self.path).suffixes

    def delimiter(self) -> str | None:
        return "," if self.holds(".csv") else "\t" if self.holds(".tsv") else None

    def folder(self) -> Path:
        return Path(self.path).parent


@cache
def spark() -> SparkSession:
    return (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.memory", "1g")
        .config("spark.driver.extraJavaOptions", "-Duser.timezone=UTC")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.hive.convertMetastoreParquet", "false")
        .config("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true")
        .enableHiveSupport()
        .getOrCreate()
    )


def counts(conditions: list[str]) -> str:
    """Counts the rows of `landed` that meet each condition, in scans of their own that can skip files."""
    each = (f"select {n} as n, count(*) as found from landed where {condition}" for n, condition in enumerate(conditions))
    return f"select found from ({' union all '.join(each)}) order by n"


def read_duckdb_csv(r: Request) -> pa.Table:
    typed = duckdb.read_parquet(r.typed_like)
    columns = dict(zip(typed.columns, typed.types))
    types = {name: "JSON" if kind.id in ("list", "map", "struct") else str(kind) for name, kind in columns.items()}
    casts = ", ".join(f'"{name}"::{kind} as "{name}"' for name, kind in columns.items())
    source = "read_csv(?, delim = ?, header = true, quote = '\"', escape = '\"', allow_quoted_nulls = false, types = ?)"
    # Otherwise the casts move into read_csv, which does not take JSON for a map.
    query = f"with fields as materialized (from {source}) select {casts} from fields"
    return duckdb.execute(query, [f"{r.folder()}/*", r.delimiter(), types]).to_arrow_table()


def read_pyarrow_csv(r: Request) -> pa.Table:
    parse = pyarrow.csv.ParseOptions(delimiter=r.delimiter(), newlines_in_values=True)
    convert = pyarrow.csv.ConvertOptions(
        column_types=pq.read_schema(r.typed_like), null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    return pa.concat_tables(pyarrow.csv.read_csv(path, parse_options=parse, convert_options=convert) for path in r.folder().iterdir())


def read_spark_csv(r: Request) -> pa.Table:
    fields = spark().read.parquet(r.typed_like).schema.fields
    nests = [f for f in fields if not isinstance(f.dataType, AtomicType)]
    flat = StructType([StructField(f.name, StringType()) if f in nests else f for f in fields])
    rows = spark().read.csv(
        str(r.folder()), flat, sep=r.delimiter(), header=True, escape='"', multiLine=True, nullValue="\uffff", mode="FAILFAST"
    )
    return rows.withColumns({f.name: from_json(f.name, f.dataType) for f in nests}).toArrow()


def read_duckdb(r: Request) -> pa.Table:
    if r.delimiter():
        return read_duckdb_csv(r)
    if r.where:
        duckdb.read_parquet(r.path + "/*.parquet").create_view("landed")
        return duckdb.sql(counts(r.where).replace("text_of", "decode")).to_arrow_table()
    if r.holds(".txt"):
        return duckdb.sql("select json::varchar as value from read_ndjson_objects(?)", params=[r.path]).to_arrow_table()
    if r.holds(".jsonl"):
        typed = duckdb.read_parquet(r.typed_like)
        return duckdb.read_json(r.path, columns=dict(zip(typed.columns, map(str, typed.types)))).to_arrow_table()
    return duckdb.read_parquet(r.path).to_arrow_table()


def read_pyarrow(r: Request) -> pa.Table:
    if r.delimiter():
        return read_pyarrow_csv(r)
    if r.holds(".txt"):
        return pa.table({"value": pa.input_stream(r.path).read().decode().split("\n")[:-1]})
    if r.holds(".jsonl"):
        options = pyarrow.json.ParseOptions(explicit_schema=pq.read_schema(r.typed_like))
        return pyarrow.json.read_json(r.path, parse_options=options)
    return pq.read_table(r.path, page_checksum_verification=True)


def read_spark(r: Request) -> pa.Table:
    if r.delimiter():
        return read_spark_csv(r)
    read = spark().read
    if r.where:
        read.parquet(r.path).createOrReplaceTempView("landed")
        return spark().sql(counts(r.where).replace("text_of", "string")).toArrow()
    if r.holds(".txt"):
        return read.text(r.path).toArrow()
    if r.holds(".jsonl"):
        return read.json(r.path, schema=spark().read.parquet(r.typed_like).schema, mode="FAILFAST").toArrow()
    return read.option("parquet.page.verify-checksum.enabled", "true").parquet(r.path).toArrow()


def read_hive(r: Request) -> pa.Table:
    """Hive 2.3 knows only INT96 timestamps, so its table declares microseconds as BIGINT."""
    columns = spark().read.parquet(r.path).schema.toDDL().replace("TIMESTAMP", "BIGINT")
    table = "t_" + Path(r.out).stem
    spark().sql(f"create external table {table} ({columns}) stored as parquet location '{r.folder()}'")
    if "Scan hive" not in spark().sql(f"explain table {table}").collect()[0][0]:
        raise RuntimeError("Spark did not use Hive's SerDe")
    return spark().table(table).toArrow()


def spell(values: pa.Array) -> list[str]:
    """Spells each value as formattest.Value does. It goes by whole arrays, since PyArrow's scalars are slow."""
    kind = values.type
    if pa.types.is_struct(kind):
        texts = map(nested, zip(*map(spell, values.flatten())))
    elif pa.types.is_map(kind):
        texts = grouped(values, [f"{key},{item}" for key, item in zip(*map(spell, values.values.flatten()))])
    elif pa.types.is_list(kind):
        texts = grouped(values, spell(values.values))
    else:
        return ["null" if value is None else spell_scalar(value) for value in scalars(values)]
    return [text if valid else "null" for text, valid in zip(texts, values.is_valid().to_pylist(), strict=True)]


def grouped(lists: pa.ListArray, elements: list[str]) -> Iterator[str]:
    return (nested(elements[first:end]) for first, end in pairwise(lists.offsets.to_pylist()))


def scalars(values: pa.Array) -> list[int | float | bytes | None]:
    kind = values.type
    if pa.types.is_temporal(kind):
        return values.view(f"int{kind.bit_width}").to_pylist()
    if pa.types.is_decimal(kind):
        return [value if value is None else int(value.scaleb(kind.scale, Context(prec=38))) for value in values.to_pylist()]
    return (values.view(pa.binary()) if pa.types.is_string(kind) else values).to_pylist()


def spell_scalar(value: int | float | bytes) -> str:
    if isinstance(value, bytes):
        return "x" + value.hex()
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else str(struct.unpack("q", struct.pack("d", value))[0])
    return str(int(value))


def nested(parts: Iterable[str]) -> str:
    return "[" + ",".join(parts) + "]"


def name_of(kind: pa.DataType) -> str:
    """Spells a type as a job file does."""
    if pa.types.is_struct(kind):
        return "struct<" + ",".join(f"{field.name}:{name_of(field.type)}" for field in kind) + ">"
    if pa.types.is_map(kind):
        return f"map<{name_of(kind.item_type)}>"
    if pa.types.is_list(kind):
        return f"list<{name_of(kind.value_type)}>"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    if pa.types.is_timestamp(kind) and kind.unit == "us" and kind.tz:
        return "timestamp"
    return {"bool": "boolean", "int32": "int", "int64": "long", "binary": "bytes", "date32[day]": "date"}.get(str(kind), str(kind))


READERS: dict[str, Callable[[Request], pa.Table]] = {
    "duckdb": read_duckdb,
    "pyarrow": read_pyarrow,
    "spark": read_spark,
    "hive": read_hive,
}


def answer(r: Request) -> list[str]:
    """Returns the type of the rows, and then each row."""
    table = READERS[r.reader](r)
    rows = (row for batch in table.to_batches() for row in spell(batch.to_struct_array()))
    return [name_of(pa.struct(table.schema)), *rows]


def main() -> None:
    for line in sys.stdin:
        request = Request(**json.loads(line))
        try:
            lines = answer(request)
        except Exception as error:  # one reader's failure must not hide the others' answers
            lines = [str(error)]
        Path(request.out).write_text("\n".join(lines))


if __name__ == "__main__":
    main()
