"""Compares what a fault run landed with its topic: check.py TOPIC RECORDS SINK_URL SCRATCH_FOLDER

It shares no code with Weir, and never looks at the ledger. kcat reads the topic, Hadoop's
own client copies the sink, and DuckDB compares them. Then it damages the copy in several
ways, and fails unless it notices each.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

Database = duckdb.DuckDBPyConnection

HOUR = r"[^/]+/dt=\d{4}-\d\d-\d\d/hour=\d\d"
EXPECTED_FILE = re.compile(
    rf"{HOUR}/(part-[^/]+\.parquet|_SUCCESS)|_rejected/part-[^/]+\.rejects|_weir/markers/[^/]+/[^/]+\.(marker|history)"
)
FIELDS = '{"id":"BIGINT","time":"BIGINT","city":"VARCHAR","amount":"VARCHAR","paid":"BOOLEAN","note":"VARCHAR"}'


def load_topic(db: Database, dump: Path) -> None:
    """Works out each record's right outcome from lines of partition, offset and value."""
    db.execute(f"""
        CREATE TABLE sent AS
        WITH parsed AS (
            SELECT *, json_transform(if(json_valid(value), value, NULL), '{FIELDS}') AS e
            FROM read_csv('{dump}', delim = '\t', quote = '', escape = '', header = false, auto_detect = false,
                          columns = {{p: 'INTEGER', o: 'BIGINT', value: 'VARCHAR'}})
        ), typed AS (
            SELECT *, try_cast(e.amount AS DOUBLE) AS amount, e.time IS NOT NULL AND amount IS NOT NULL AS good FROM parsed
        )
        SELECT p, o, coalesce(e.id, regexp_extract(value, '"id":(\\d+)', 1)::BIGINT) AS id,
               if(good, e.time // 3600000, NULL) AS hour,
               if(good, hash(e.id, e.time * 1000, e.city, amount, e.paid, e.note), hash(to_base64(encode(value)))) AS content
        FROM typed""")


def topic_problems(db: Database, records: int) -> Iterator[str]:
    found = db.execute("SELECT count(*), count(DISTINCT id), min(id), max(id) FROM sent").fetchone()
    if found != (records, records, 0, records - 1):
        yield f"Kafka does not hold what it acknowledged: its records, ids, least and greatest id are {found}"


def load_lake(db: Database, lake: Path) -> None:
    """A reject is a row with no hour."""
    db.execute(f"""
        CREATE OR REPLACE TABLE landed AS
        SELECT _partition AS p, _offset AS o, epoch(dt::DATE)::BIGINT // 3600 + hour::BIGINT AS hour,
               hash(id, epoch_us(time), city, amount, paid, note) AS content, filename
        FROM read_parquet('{lake}/*/dt=*/hour=*/*.parquet', filename = true, hive_partitioning = true)""")
    db.execute(f"""
        INSERT INTO landed SELECT partition, "offset", NULL, hash(value_base64), NULL
        FROM read_ndjson('{lake}/_rejected/*.rejects', columns = {{partition: 'INTEGER', "offset": 'BIGINT', value_base64: 'VARCHAR'}})""")


def record_problems(db: Database) -> Iterator[str]:
    verdicts = db.execute("""
        SELECT CASE WHEN sent.o IS NULL THEN 'invented' WHEN got.o IS NULL THEN 'lost' WHEN copies > 1 THEN 'repeated'
                    WHEN sent.hour IS DISTINCT FROM got.hour THEN 'misplaced'
                    WHEN sent.content IS DISTINCT FROM got.content THEN 'changed' END AS verdict, count(*), min((p, o))
        FROM sent FULL JOIN (SELECT p, o, count(*) AS copies, min(hour) AS hour, min(content) AS content FROM landed GROUP BY ALL) AS got USING (p, o)
        WHERE verdict IS NOT NULL GROUP BY ALL""").fetchall()
    for verdict, count, first in verdicts:
        yield f"{verdict}: {count} records, from partition and offset {first}"


def seal_problems(db: Database, lake: Path) -> Iterator[str]:
    rows: dict[str, int] = dict(db.execute("SELECT filename, count(*) FROM landed GROUP BY ALL").fetchall())
    for hour in sorted(lake.glob("*/dt=*/hour=*")):
        name = str(hour.relative_to(lake))
        if not (hour / "_SUCCESS").exists():
            yield f"unsealed: {name}"
            continue
        seal = json.loads((hour / "_SUCCESS").read_text())
        files = sorted((f"{name}/{f.name}", rows.get(str(f), 0), f.stat().st_size) for f in hour.glob("*.parquet"))
        start = datetime.strptime(f"{hour.parent.name} {hour.name}", "dt=%Y-%m-%d hour=%H")
        bounds = [f"{time.isoformat()}Z" for time in (start, start + timedelta(hours=1))]
        listed = sorted((f["path"], f["rows"], f["bytes"]) for f in seal["files"])
        if (listed, seal["rows"], seal["bucket"], [seal["start"], seal["end"]]) != (files, sum(f[1] for f in files), name, bounds):
            yield f"wrong seal: {name}"


def lake_problems(db: Database, lake: Path) -> Iterator[str]:
    for file in sorted(lake.rglob("*")):
        if file.is_file() and not EXPECTED_FILE.fullmatch(str(file.relative_to(lake))):
            yield f"stray: {file.relative_to(lake)}"
    try:
        load_lake(db, lake)
    except (duckdb.Error, ValueError) as error:
        yield f"unreadable: {error}"
        return
    yield from record_problems(db)
    yield from seal_problems(db, lake)


def change_one_value(file: Path) -> None:
    with duckdb.connect() as db:
        db.execute(f"CREATE TABLE rows AS FROM read_parquet('{file}', hive_partitioning = false)")
        db.execute("UPDATE rows SET amount = amount + 0.01 WHERE rowid = 0")
        file.unlink()
        db.execute(f"COPY rows TO '{file}'")


def cut_short(file: Path) -> None:
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(content[:-1])


def leave_staged(file: Path) -> None:
    staging = file.parents[3] / "_weir/staging/job"
    staging.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, staging / "1-1-0.staged")


# What is done to a copy's first file of rows, and what must then be said. The copy is made of
# hard links, so a file is replaced and never written to.
DAMAGE: list[tuple[str, Callable[[Path], object], set[str]]] = [
    ("a removed file", Path.unlink, {"lost", "wrong seal"}),
    ("a doubled file", lambda file: shutil.copy(file, file.with_name("part-again.parquet")), {"repeated", "wrong seal"}),
    ("a changed value", change_one_value, {"changed"}),
    ("a file in another hour", lambda file: file.rename(max(file.parents[2].glob("dt=*/hour=*")) / file.name), {"misplaced"}),
    ("a partial file", cut_short, {"unreadable"}),
    ("removed rejects", lambda file: min(file.parents[3].glob("_rejected/*")).unlink(), {"lost"}),
    ("a removed seal, and a staged file", lambda file: (file.with_name("_SUCCESS").unlink(), leave_staged(file)), {"unsealed", "stray"}),
]


def keep_two_hours(db: Database, lake: Path) -> None:
    """Cuts down both the topic and the copy, which are about to be compared many times."""
    for hour in sorted(lake.glob("*/dt=*/hour=*"))[2:]:
        shutil.rmtree(hour)
    db.execute("CREATE OR REPLACE TABLE sent AS FROM sent WHERE hour IS NULL OR hour IN (SELECT DISTINCT hour FROM sent ORDER BY 1 LIMIT 2)")


def blind_spots(db: Database, lake: Path) -> Iterator[str]:
    keep_two_hours(db, lake)
    yield from lake_problems(db, lake)  # so that what is said below comes of the damage
    copy = lake.with_name("damaged")
    for name, damage, expected in DAMAGE:
        shutil.copytree(lake, copy, copy_function=os.link)
        damage(min(copy.glob("*/dt=*/hour=*/*.parquet")))
        said = {problem.partition(":")[0] for problem in lake_problems(db, copy)}
        shutil.rmtree(copy)
        if expected <= said:
            print(f"With {name}, the checker says: {', '.join(sorted(said))}")
        else:
            yield f"the checker misses {name}: it says {said or 'nothing'}"


def check(dump: Path, lake: Path, records: int) -> list[str]:
    with duckdb.connect(config={"temp_directory": str(lake.with_name("spill"))}) as db:
        load_topic(db, dump)
        if problems := [*topic_problems(db, records), *lake_problems(db, lake)]:
            return problems
        rows, rejects, files, hours = db.execute(
            "SELECT count(hour), count(*) - count(hour), count(DISTINCT filename), count(DISTINCT hour) FROM landed"
        ).fetchall()[0]
        print(f"Each of {records:,} records is there once: {rows:,} rows in {files:,} files and {hours} sealed hours, and {rejects:,} rejects.")
        return list(blind_spots(db, lake))


def copy_out(pattern: str, folder: Path) -> None:
    folder.mkdir()
    class_path = f"{os.environ['WEIR_TEST_HDFS_CONF']}:{os.environ['WEIR_TEST_HADOOP_JARS']}/*"
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path, "org.apache.hadoop.fs.FsShell", "-get", pattern, str(folder)]
    if (copy := subprocess.run(java, capture_output=True, text=True, check=False)).returncode != 0:
        sys.exit(f"Hadoop cannot copy {pattern}:\n{copy.stderr}")


def main(topic: str, records: int, sink: str, scratch: Path) -> None:
    scratch.mkdir()
    dump, lake = scratch / "topic.tsv", scratch / "lake"
    with dump.open("wb") as out:
        kcat = ["kcat", "-C", "-e", "-q", "-b", os.environ["WEIR_TEST_KAFKA"], "-t", topic, "-f", r"%p\t%o\t%s\n"]
        subprocess.run(kcat, stdout=out, check=True)
    copy_out(f"{sink}/{{[^_]*,_rejected}}", lake)
    # Not the probes: a worker that is killed as it starts leaves one half written, for a later start to remove.
    copy_out(f"{sink}/_weir/{{markers,pieces,staging}}", lake / "_weir")
    if problems := check(dump, lake, records):
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3], Path(sys.argv[4]))
