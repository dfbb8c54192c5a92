"""Run by scripts/check-python, which sets TRACEWIRE to the command line."""

import gzip
import io
import json
import os
import signal
import subprocess
import threading
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import fsspec
import polars
import pyarrow
import pytest
import tracewire

DATA = Path(__file__).parents[3] / "tests/data"
CPU = DATA / "dial9/cpu.bin.gz"
PLAIN = (DATA / "dial9/plain.bin").read_bytes()

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*addresses in stacks have no name")


def printed(command, *arguments):
    done = subprocess.run([os.environ["TRACEWIRE"], command, *arguments], check=True, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def rows(source, event="PollEndEvent", **options):
    return pyarrow.table(tracewire.scan(source, event, **options)).drop_columns("trace_file").to_pylist()


def test_each_library_reads_what_cat_prints_twice():
    events = printed("cat", CPU, "--event", "PollStartEvent")
    wanted = [(it["timestamp_ns"], it["fields"]["task_id"], it["fields"]["spawn_loc"]) for it in events]
    polls, columns = tracewire.scan(CPU, "PollStartEvent"), ["timestamp_ns", "task_id", "spawn_loc"]
    assert len(wanted) == 24_277
    for _ in range(2):
        assert [tuple(row.values()) for row in pyarrow.table(polls).select(columns).to_pylist()] == wanted
        assert polars.DataFrame(polls).select(columns).rows() == wanted
        assert duckdb.sql("SELECT timestamp_ns, task_id, spawn_loc FROM polls").fetchall() == wanted


def test_every_kind_of_source_gives_the_same_rows(tmp_path):
    (tmp_path / "trace.0.bin.gz").write_bytes(gzip.compress(PLAIN))
    (tmp_path / "trace.0.bin.active").write_bytes(PLAIN[:1000])
    fsspec.filesystem("memory").pipe("bucket/t.bin", PLAIN)
    wanted = rows(str(DATA / "dial9/plain.bin"))
    assert wanted
    with fsspec.open("memory://bucket/t.bin") as remote:
        for source in [tmp_path, PLAIN, memoryview(PLAIN), io.BytesIO(gzip.compress(PLAIN)), remote]:
            assert rows(source) == wanted
    assert rows([PLAIN, tmp_path]) == wanted * 2
    assert tracewire.files(tmp_path) == [tmp_path / "trace.0.bin.gz"]


def test_file_objects_have_the_origin_of_their_paths():
    files = [path.open("rb") for path in tracewire.files(DATA / "faults/s3")]
    polls = [row for row in pyarrow.table(tracewire.scan(files, "intervals")).to_pylist() if row["kind"] == "poll"]
    for file in files:
        file.close()
    assert [(poll["duration_ns"], poll["unfinished"], bool(poll["host"])) for poll in polls] == [(2 * 10**9, False, True)]


def test_types_schemas_and_derived_tables():
    counts = {name: it["events"] for name, it in printed("stats", "--json", CPU)[0]["types"].items()}
    assert tracewire.event_types(CPU) == counts
    schemas = {table.name: pyarrow.schema(table) for table in tracewire.tables(CPU)}
    assert schemas.keys() == counts.keys()
    assert schemas["PollEndEvent"].field("timestamp_ns").type == pyarrow.int64()
    polls = polars.DataFrame(tracewire.scan(CPU, "intervals")).filter(kind="poll", unfinished=False)
    assert polls["duration_ns"].sum() == printed("report", "--json", CPU)[0]["intervals"]["poll"]["total_ns"]


def test_selections_are_the_command_lines():
    flags = ["--event", "PollStartEvent", "--where", "worker_id>0", "--since", "+1s", "--until", "-1s"]
    wanted = [event["timestamp_ns"] for event in printed("cat", CPU, *flags)]
    with CPU.open("rb") as file:
        got = rows(file, "PollStartEvent", where="worker_id>0", since="+1s", until="-1s")
    assert wanted and [row["timestamp_ns"] for row in got] == wanted
    none = tracewire.scan(CPU, "PollStartEvent", until=datetime(2001, 1, 1, tzinfo=UTC))
    assert (pyarrow.table(none).num_rows, "spawn_loc" in pyarrow.schema(none).names) == (0, True)


@pytest.mark.parametrize(
    ("error", "words", "source", "options"),
    [
        (ValueError, 'did you mean "worker_id"', PLAIN, {"where": "workerid=1"}),
        (ValueError, "later than", PLAIN, {"since": 2, "until": 1}),
        (TypeError, "max_storag", PLAIN, {"max_storag": 1}),
        (FileNotFoundError, "missing.bin", "missing.bin", {}),
        (LookupError, "no event type", DATA / "pprof/go-heap.pb.gz", {}),
        (tracewire.TraceError, "limit", PLAIN, {"max_input": 100}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_mistakes_are_named(error, words, source, options):
    with pytest.raises(error, match=words):
        tracewire.scan(source, "PollEndEvent", **options)


def test_damage_is_an_error_with_its_offset_and_a_cut_is_a_warning():
    with pytest.raises(tracewire.TraceError) as caught:
        rows(PLAIN + b"\xee")
    assert (caught.value.offset, caught.value.name, caught.value.status) == (len(PLAIN), "unknown_frame_tag", "malformed")
    whole = rows(PLAIN)
    with pytest.warns(tracewire.TraceWarning, match="cut short"):
        assert rows(PLAIN + b"\x02") == whole
    with pytest.warns(tracewire.TraceWarning, match=f"at byte {len(PLAIN)}"):
        assert rows([PLAIN + b"\xee", PLAIN], partial=True) == whole * 2
    with pytest.raises(tracewire.TraceError, match="cut short"):
        rows(PLAIN + b"\x02", strict=True)


def test_an_exception_from_a_file_object_comes_back():
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() > 0:
                raise ZeroDivisionError
            return super().read(100)

    with pytest.raises(ZeroDivisionError):
        rows(Failing(gzip.compress(PLAIN)))


def test_other_threads_run_and_ctrl_c_stops_an_endless_input(tmp_path):
    # A shell starts a job in the background with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.mkfifo(tmp_path / "pipe")
    is_closed = threading.Event()

    def feed():
        # It could not go on unless the reader had let go of the GIL.
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write(PLAIN * 4)
            os.kill(os.getpid(), signal.SIGINT)
            with pytest.raises(BrokenPipeError):
                while True:
                    pipe.write(PLAIN)
        is_closed.set()

    threading.Thread(target=feed, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tracewire.event_types(tmp_path / "pipe")
    assert is_closed.wait(60)


def test_the_documented_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(DATA.parents[1])
    example = Path("docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    exec(example, {})  # noqa: S102
    assert capsys.readouterr().out.count("src/main.rs") > 1
