"""Plans a Weir job, lands each split in a Spark task, and makes the closing run."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext

COUNTS = ("read", "landed", "rejected", "dropped")
VARIABLE = re.compile(r"(?<!\$)\$\{(\w+)\}")
LINES_KEPT = 5
FAILED = 1


@dataclass(frozen=True)
class Lander:
    """What a task needs. Variables travel in it, since Spark shows and logs its configuration."""

    binary: str
    job: str
    flags: list[str]
    user: str
    endless: bool
    variables: dict[str, str] = field(repr=False)

    def land(self, split: str) -> Counter[str]:
        """Runs a split. If Spark kills this process, Weir ends within 2 s, at the report that it cannot print."""
        number = json.loads(split)["split"]
        name = f"split {number}"
        last_lines: deque[str] = deque(maxlen=LINES_KEPT)
        counts: Counter[str] = Counter()
        shipped = Path(SparkFiles.getRootDirectory()).absolute()
        with TemporaryDirectory(prefix=f"split-{number}-", dir=shipped) as spool, self.start(split, shipped, spool) as child:
            assert child.stdout
            for line in child.stdout:
                if line.startswith('{"job":'):
                    report = json.loads(line)
                    counts = Counter({count: report[count] for count in COUNTS})
                    if "progress" in report:
                        sys.stderr.write(f"{name}: {report['progress']:.0%}, {spell(counts)}\n")
                else:
                    sys.stderr.write(f"{name}: {line}")
                    last_lines.append(line)
        if child.returncode != 0 or self.endless:  # one that follows must be started again, however it was stopped
            raise RuntimeError(f"{name}: weir exited with status {child.returncode}\n{''.join(last_lines)}")
        return counts

    def start(self, split: str, shipped: Path, spool: str) -> subprocess.Popen[str]:
        task = TaskContext.get()
        assert task
        file = Path(spool, "split.json")
        file.write_text(split, encoding="utf-8")
        return subprocess.Popen(
            [shipped / self.binary, "run", f"--splits={file}", "--json", "--progress=2s", *self.flags, shipped / self.job],
            env={"HADOOP_USER_NAME": self.user, **os.environ, "TMPDIR": spool, "GOMAXPROCS": str(task.cpus()), **self.variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )


def spell(counts: Counter[str]) -> str:
    return " ".join(f"{name}={counts[name]}" for name in COUNTS)


def read_options(words: list[str]) -> argparse.Namespace:
    """Weir itself judges the values that are passed on to it."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("job", metavar="JOB", type=Path)
    parser.add_argument("--from", metavar="POSITION")
    parser.add_argument("--to", metavar="POSITION")
    parser.add_argument("--splits", metavar="N")
    parser.add_argument("--memory", metavar="SIZE")
    parser.add_argument("--weir", metavar="FILE", type=Path, default=shutil.which("weir"))
    parser.add_argument("--env", metavar="NAME", action="append", default=[])
    rest = iter(words)  # argparse would take a position such as -2h for a flag
    options = parser.parse_args([f"{word}={next(rest, '')}" if word in ("--from", "--to") else word for word in rest])
    if not options.job.is_file():
        parser.error(f"{options.job} is not a file")
    if options.weir is None:
        parser.error("weir is not on PATH: name it with --weir")
    if not shutil.which(options.weir.absolute()):
        parser.error(f"{options.weir} is not a program")
    if any("=" in name for name in options.env):
        parser.error("--env takes a name alone, since a command line is no place for a secret")
    if any(name not in os.environ for name in options.env):
        parser.error("--env names a variable that is not set")
    return options


def flags(options: argparse.Namespace, *names: str) -> list[str]:
    return [f"--{name}={value}" for name in names if (value := getattr(options, name)) is not None]


def land_all(options: argparse.Namespace, splits: list[str]) -> Counter[str]:
    endless = options.to is None
    conf = SparkConf()
    if endless:
        conf.set("spark.speculation", "false")  # neither copy would ever win
    names = VARIABLE.findall(options.job.read_text(encoding="utf-8", errors="replace")) + options.env
    variables = {name: os.environ[name] for name in names if name in os.environ}
    with SparkContext(conf=conf) as spark:
        for file in options.weir, options.job:
            spark.addFile(file.absolute().as_uri())
        lander = Lander(options.weir.name, options.job.name, flags(options, "memory"), spark.sparkUser(), endless, variables)
        return sum(spark.parallelize(splits, len(splits)).map(lander.land).collect(), Counter())


def main() -> int:
    options = read_options(sys.argv[1:])
    weir, job = options.weir.absolute(), options.job
    plan = subprocess.run([weir, "plan", job, *flags(options, "from", "to", "splits")], stdout=subprocess.PIPE, encoding="utf-8")
    if plan.returncode != 0:
        return plan.returncode
    if splits := plan.stdout.splitlines():
        try:
            print(f"Tasks: {spell(land_all(options, splits))}", flush=True)
        except Py4JJavaError as failure:
            print(failure.java_exception.getMessage(), file=sys.stderr)
            print("weir: the job failed or was killed. What it committed stays, so run it again to land the rest.", file=sys.stderr)
            return FAILED
    return subprocess.run([weir, "run", job, *flags(options, "from", "to", "memory")]).returncode


if __name__ == "__main__":
    sys.exit(main())
