"""The checks of scripts/check-tables. Usage: arrow_tables.py BINARY [--spark] [FILE...]"""

# mypy: disable-error-code="import-untyped"

import contextlib
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import h5py
import numpy as np
import polars
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BINARY = sys.argv[1]
TRACES = [DATA / "dial9/plain.bin", DATA / "dial9/cpu.bin.gz", DATA / "dial9/spans-custom.bin.gz"]


def same(got: object, wanted: object, what: object) -> None:
    if got != wanted:
        sys.exit(f"error: {what}: got {got!r:.600}, wanted {wanted!r:.600}")


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, check=False)
    same(done.returncode, 0, done.stderr)
    return done


def cat(path: Path, *flags: str) -> list[Any]:
    return [json.loads(line) for line in run("cat", path, *flags).stdout.split("\n") if line]


def converted(path: Path, key: str, *flags: str) -> Iterator[tuple[list[tuple[str, pa.Table]], str]]:
    """For each format: the tables that have the metadata `key`, with its value, and the warnings."""
    for to in ("parquet", "arrow"):
        shutil.rmtree(to, ignore_errors=True)
        warnings = run("convert", path, "--to", to, "-o", to, *flags).stderr
        tables = []
        for file in sorted(Path(to).iterdir()):
            table = pyarrow.parquet.read_table(file) if to == "parquet" else pa.ipc.open_file(file).read_all()
            table.validate(full=True)
            same(table.schema.metadata[b"tracewire.version"], b"2", file)
            if to == "parquet":
                rows = duckdb.read_parquet(str(file)).to_arrow_table()
                same((rows.num_rows, rows.column_names), (table.num_rows, table.column_names), f"DuckDB on {file}")
                for field in (field for field in table.schema if pa.types.is_integer(field.type)):
                    same(rows[field.name].to_pylist(), table[field.name].to_pylist(), f"DuckDB on {file}: {field.name}")
            if key.encode() in table.schema.metadata:
                tables.append((table.schema.metadata[key.encode()].decode(), table))
        yield tables, warnings


def as_printed(cell: Any, field: pa.Field, printed: Any) -> Any:
    """A cell in the form that `cat` gives it. Only `printed` tells a stack from a list of numbers."""
    if cell is None:
        return None
    if (field.metadata or {}).get(b"tracewire.encoding") == b"json":
        return json.loads(cell)
    if pa.types.is_struct(field.type):
        members = (member for member in field.type if cell[member.name] is not None or member.name in printed)
        return {member.name: as_printed(cell[member.name], member, printed[member.name]) for member in members}
    if pa.types.is_map(field.type):
        return dict(cell)
    if pa.types.is_list(field.type):
        return [as_printed(item, field.type.value_field, each) for item, each in zip(cell, printed, strict=True)]
    if isinstance(cell, int) and isinstance(printed, str):
        return hex(cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        return json.dumps(cell)
    if pa.types.is_float32(field.type) and pa.scalar(printed, pa.float32()).as_py() == cell:
        return printed
    return cell.hex() if isinstance(cell, bytes) else cell


def flattened(event: Any, columns: dict[str, pa.Field]) -> Any:
    """The values and labels of a profile's sample are columns, and a label that no sample has twice is no list."""
    fields = event["fields"]
    if event["event"] != "sample" or "labels" not in fields:
        return fields
    labels = {key: all if columns[key].metadata else all[0] for key, all in fields["labels"].items()}
    return {"stack": fields["stack"], **fields["values"], **labels}


def check_trace(path: Path, *flags: str) -> None:
    events = defaultdict(list)
    for event in cat(path, *flags):
        events[event["event"]].append(event)
    same(bool(events), True, f"{path} has events")
    for tables, _ in converted(path, "tracewire.event", *flags):
        same(sorted(name for name, _ in tables), sorted(events), path)
        for name, table in tables:
            fields = {field.name: field for field in table.schema}
            # A field whose name is taken, or whose type changes, is in a numbered column.
            columns = defaultdict(list)
            for field in table.schema:
                columns[(field.metadata or {}).get(b"tracewire.field", field.name.encode()).decode()].append(field.name)
            for row, event in zip(table.to_pylist(), events[name], strict=True):
                time = row.pop("timestamp_ns")
                same(row.get("unsigned_timestamp_ns", time), event.get("timestamp_ns"), f"{path}: {name}")
                if "meta" in event:
                    meta = {key: value for key, value in event["meta"].items() if value is not None}
                    same(as_printed(row.pop("meta"), fields["meta"], meta), meta, f"{path}: {name}")
                for key, printed in flattened(event, fields).items():
                    filled = [column for column in columns[key] if row.get(column) is not None]
                    cell = as_printed(row[filled[-1]], fields[filled[-1]], printed) if filled else None
                    same(cell, printed, f"{path}: {name}.{key}")


def check_hdf5(path: Path) -> None:
    """scripts/check-hdf5 holds the values against h5py."""
    for flags in (["--layout", "components"], ["--layout", "components", "--no-structs"]):
        for tables, _ in converted(path, "tracewire.group", *flags):
            for name, table in tables:
                same(table["row_index"].to_pylist(), list(range(table.num_rows)), f"{path}: {name}")


def documented(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def polls_of(trace: Path) -> Iterator[tuple[Any, ...]]:
    """Each poll's start, duration, task and spawn location."""
    polling = {}
    for event in cat(trace, "--event", "Poll*Event"):
        fields, time = event["fields"], event["timestamp_ns"]
        if event["event"] == "PollStartEvent":
            polling[fields["worker_id"]] = (time, fields["task_id"], fields["spawn_loc"])
        elif start := polling.pop(fields["worker_id"], None):
            yield (start[0], time - start[0], *start[1:])


def result_of(recipe: str) -> Any:
    variables: dict[str, Any] = {"print": lambda _: None}
    exec(recipe, variables)  # noqa: S102
    return variables["polls"]


def check_first_query() -> None:
    starts = cat(TRACES[1], "--event", "PollStartEvent")
    run("convert", TRACES[1], "--to", "parquet", "-o", "tables", "--force")
    got = duckdb.execute(documented("tables.md", "sql")[0]).fetchall()
    same(dict(got), Counter(start["fields"]["spawn_loc"] for start in starts), "polls by location")


def check_derived() -> None:
    trace = DATA / "planted/computation.bin.gz"
    run("convert", trace, "--to", "parquet", "--derived", "-o", "derived")
    events = cat(trace)
    entries = [event["fields"] for event in events if event["event"] == "SymbolTableEntry"]
    names = {hex(entry["addr"]): entry["symbol_name"] for entry in sorted(entries, key=lambda it: it["inline_depth"])}
    samples = [event for event in events if event["event"] == "CpuSampleEvent" and event["fields"]["source"] == 0]
    counts = Counter(names.get(leaf, leaf) for leaf in (sample["fields"]["callchain"][0] for sample in samples))
    wanted = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
    same((len(wanted) > 3, duckdb.execute(documented("tables.md", "sql")[1]).fetchall()), (True, wanted), "functions")

    longest = sorted(polls_of(trace), key=lambda poll: (-poll[1], poll))[:10]
    got = result_of(documented("tables.md", "python")[0]).fetchall()
    same((len(longest), [poll[:4] for poll in got]), (10, longest), "the longest polls")
    addresses = {hex(entry["addr"]) for entry in entries if entry["symbol_name"] == "rank_products"}
    computing = sum(not addresses.isdisjoint(sample["fields"]["callchain"]) for sample in samples)
    same((computing > 10, *got[0][4:]), (True, computing, "rank_products"), "the samples in the longest poll")


def check_time_axis() -> None:
    events = cat(TRACES[0])
    anchor = next(event for event in events if event["event"] == "ClockSyncEvent")
    offset = anchor["fields"]["realtime_ns"] - anchor["timestamp_ns"]
    starts = [event["timestamp_ns"] + offset for event in events if event["event"] == "PollStartEvent"]
    first_ms = min(starts) // 10**6 - 1
    with h5py.File("imu.h5", "w") as file:
        file["time"] = np.arange(first_ms, max(starts) // 10**6 + 2)
        file["imu/gyro"] = file["time"][()] - first_ms
    run("convert", "imu.h5", TRACES[0], "--to", "parquet", "-o", "tables", "--force", "--index", "time", "--index-unit", "ms")
    rows = sorted(duckdb.execute(documented("hdf5.md", "sql")[0]).fetchall())
    for (wall_time, _, gyro), start in zip(rows, sorted(starts), strict=True):
        # A trace's later anchors differ a little from its first.
        same((abs(wall_time - start) < 10_000, gyro), (True, wall_time // 10**6 - first_ms), "the reading before a poll")


def check_fleet(with_spark: bool) -> None:
    wanted: list[tuple[Any, ...]] = []
    runs, starts = [], 0
    for number, trace in enumerate(TRACES):
        host, process = f"web {number % 2}", f"p/{number}"
        flags = ["--derived", "--partition", f"host={host}", "--partition", f"process={process}"]
        runs.append(subprocess.Popen([BINARY, "convert", trace, "--to", "parquet", "-o", "fleet", *flags]))
        wanted += [(host, process, *poll) for poll in polls_of(trace)]
        starts += len(cat(trace, "--event", "PollStartEvent"))
    same([each.wait() for each in runs], [0] * len(runs), "runs side by side")
    same(pyarrow.dataset.dataset("fleet/PollStartEvent", partitioning="hive").to_table().num_rows, starts, "starts")
    wanted = sorted(wanted, key=lambda poll: (-poll[3], poll))[:10]
    same(len(wanted), 10, "polls")
    Path("polls.sql").write_text(documented("tables.md", "sql")[2])
    _, in_duckdb, in_spark = documented("tables.md", "python")
    for recipe in [in_duckdb, in_spark] if with_spark else [in_duckdb]:
        same([tuple(poll) for poll in result_of(recipe)], wanted, recipe)


def check_merging() -> None:
    """Hosts write a field at different widths, under names that look like numbers, and their tables still read as one."""
    hosts = {"007": 0x0B, "1e3": 0x09}
    for host, field_type in hosts.items():
        Path("tick.bin").write_bytes(b"TRC\0\1\1\7\0\4\0Tick\1\1\0\1\0n%c\2\7\0\x64\0\0\x2a" % field_type)
        run("convert", "tick.bin", "--to", "parquet", "-o", "mixed", "--partition", f"host={host}", "--partition", "day=2026-08-14")
    wanted = [{"n": 42, "host": host, "day": "2026-08-14"} for host in hosts]
    for reader, table in {
        "pyarrow": pyarrow.dataset.dataset("mixed/Tick", partitioning="hive").to_table(),
        "DuckDB": duckdb.read_parquet("mixed/Tick/**/*.parquet", hive_partitioning=True).to_arrow_table(),
        "Polars": polars.read_parquet("mixed/Tick").to_arrow(),
    }.items():
        same(table.select(["n", "host", "day"]).to_pylist(), wanted, reader)


def check_stored() -> None:
    """The tables of the first version still open."""
    files = sorted(DATA.glob("compat/outputs/parquet/*"))
    same(bool(files), True, "stored tables")
    for file in files:
        arrow = pa.ipc.open_file(file.parents[1] / "arrow" / file.with_suffix(".arrow").name).read_all()
        same(pyarrow.parquet.read_table(file).to_pylist(), arrow.to_pylist(), file)
        same(duckdb.read_parquet(str(file)).to_arrow_table().num_rows, arrow.num_rows, f"DuckDB on {file}")


def main() -> None:
    others = [DATA / "pprof/edge-cases.pb.gz", DATA / "pprof/go-heap.pb.gz"]
    conformance = ["every-type", "every-type-optional", "floats", "pooled-in-list", "no-timestamp", "varint-edges"]
    others += [DATA / f"conformance/{name}.bin" for name in conformance]
    others += [DATA / "compat/outputs/perf.data", DATA / "compat/outputs/events.dat"]
    given = others + [Path(argument) for argument in sys.argv[2:] if argument != "--spark"]
    # This one declares more values than any machine holds.
    own_hdf5 = sorted(set(DATA.glob("hdf5/*.h5")) - {DATA / "hdf5/declared.h5"})
    same(bool(own_hdf5), True, "HDF5 test files")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for path in [*TRACES, *own_hdf5, *given]:
            (check_hdf5 if h5py.is_hdf5(path) else check_trace)(path)
        for name in ("floats", "ints", "mixed", "strings"):
            check_trace(DATA / f"cells/{name}.cells", "--format", "cells")
        check_trace(DATA / "cells/batch-types.pb", "--format", "query-result")
        check_stored()
        check_merging()
        check_first_query()
        check_derived()
        check_time_axis()
        check_fleet("--spark" in sys.argv)
    print("the tables and the documented queries agree with cat")


main()
