"""spark.py BINARY: see scripts/check-python. It works in the current directory."""

import atexit
import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
BINARY = sys.argv[1]
# The date, the service, the host and the trace of each process.
FLEET = [
    ("2026-08-13", "shop", "web-1", "planted/leak.bin.gz"),
    ("2026-08-14", "shop", "web-1", "planted/blocking.bin.gz"),
    ("2026-08-14", "shop", "007", "dial9/cpu.bin.gz"),
    ("2026-08-14", "mail", "web-3", "planted/computation.bin.gz"),
]


def same(got: object, wanted: object, what: str) -> None:
    if got != wanted or not wanted:
        sys.exit(f"{what}: got {got}, wanted {wanted}")


def place(date: str, service: str, host: str, boot: int) -> Path:
    path = Path(f"traces/date={date}/service={service}/time=1937/instance={host}/boot=b-{boot}/1786736220-0.bin.gz")
    path.parent.mkdir(parents=True)
    return path


def as_tuples(frame: Any) -> list[tuple[Any, ...]]:
    return [tuple(row) for row in frame.collect()]


def main() -> None:
    for boot, (date, service, host, trace) in enumerate(FLEET):
        path = place(date, service, host, boot)
        path.write_bytes((DATA / trace).read_bytes())
        flags = [f"--partition={key}={value}" for key, value in (("date", date), ("service", service), ("host", host))]
        subprocess.run([BINARY, "convert", path, "--to=parquet", "--derived", "-o", "fleet", *flags], check=True, capture_output=True)
    # Only pruning keeps this from failing the queries.
    damaged = place("2026-08-14", "mail", "web-4", len(FLEET))
    damaged.write_bytes((DATA / "dial9/plain.bin").read_bytes() + b"\xee")

    recipe = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[-1]
    variables: dict[str, Any] = {}
    exec(recipe, variables)  # noqa: S102
    spark = variables["spark"]
    atexit.register(spark.stop)
    for name, table, answer in zip(("busiest", "longest"), ("PollStartEvent", "intervals"), variables["answers"], strict=True):
        duckdb.read_parquet(f"fleet/{table}/**/*.parquet", hive_partitioning=True, union_by_name=True).create_view(table)
        same([tuple(row) for row in answer], duckdb.sql(variables[name].format(traces=table)).fetchall(), variables[name])
    same(spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size(), 3, "the driver and its executors")

    # By default, a filter has no effect on a later scan.
    starts = spark.read.format("tracewire").option("event", "PollStartEvent")
    shop = starts.load("traces/date=*/service=shop")
    counts = duckdb.sql("SELECT count(*) FILTER (host = '007'), count(*) FROM PollStartEvent WHERE service = 'shop'").fetchall()[0]
    same((shop.where("host = '007'").count(), shop.count()), counts, "two scans of one source")
    try:
        starts.load("traces").count()
        sys.exit("the damaged file did not fail the job")
    except Exception as error:  # noqa: BLE001
        same(f"{damaged}: at byte 270525" in str(error), True, f"the damaged file in {error}")
    lenient = spark.read.format("tracewire").options(event="PollStartEvent", mode="PERMISSIVE").load("traces")
    rows = as_tuples(lenient.where("host = 'web-4'").groupBy("_damage").count().orderBy("_damage"))
    polls = subprocess.run([BINARY, "cat", DATA / "dial9/plain.bin", "--event=PollStartEvent"], check=True, capture_output=True)
    same([(str(damaged) in (text or ""), count) for text, count in rows], [(False, polls.stdout.count(b"\n")), (True, 1)], "rows")

    # Spark reads our Parquet with no decimal for a time, and with every partition's value as text.
    stored = spark.read.option("mergeSchema", "true").parquet("fleet/PollStartEvent")
    types = dict(stored.dtypes)
    same([types[name] for name in ("timestamp_ns", "date", "host")], ["bigint", "string", "string"], "types")
    same(stored.count(), pyarrow.parquet.read_table("fleet/PollStartEvent").num_rows, "stored rows")
    print("Spark agrees with DuckDB")


with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    main()
