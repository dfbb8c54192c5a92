"""The checks of scripts/check-hdf5. Usage: hdf5.py BINARY values|mutations|speed [FILE...]"""

# mypy: disable-error-code="import-untyped"

import contextlib
import math
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pandas
import pyarrow as pa
import pyarrow.parquet
import tables

BINARY = sys.argv[1]
DATA = Path(__file__).resolve().parents[2] / "tests/data/hdf5"


def produce() -> list[Path]:
    """Files as their usual writers make them."""
    rows = np.arange(5000)
    frame = pandas.DataFrame({"n": rows, "x": rows / 7, "ok": rows % 3 == 0, "at": pandas.to_datetime(rows, unit="s")})
    frame["name"] = np.array([f"é{row}" for row in rows], object)
    frame.to_hdf("pandas.h5", key="fixed")
    for library in ("zlib", "bzip2", "blosc", "blosc:lz4", "blosc:zstd", "blosc2"):
        key = library.replace(":", "_")
        frame.to_hdf("pandas.h5", key=key, format="table", complib=library, complevel=5, data_columns=["n"])
    with tables.open_file("pytables.h5", "w") as file:
        description = {"id": tables.Int32Col(), "inner": {"ok": tables.BoolCol(), "grid": tables.Float16Col(shape=(2, 3))}}
        file.create_table("/", "table", description).append([(row, (np.full((2, 3), row), row % 2)) for row in range(99)])
        ragged = file.create_vlarray("/", "ragged", tables.Float64Atom(shape=(2,)))
        for row in range(9):
            ragged.append(np.full((row, 2), row))
    with netCDF4.Dataset("netcdf.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("place", 3)
        file.createVariable("heat", "f4", ("time", "place"), zlib=True, fletcher32=True)[:] = np.ones((50, 3))
        file.createVariable("name", str, ("place",))[:] = np.array(["a", "", "ü"], object)
        kind = file.createEnumType("u1", "kinds", {"land": 0, "sea": 1})
        file.createVariable("kind", kind, ("place",), fill_value=0)[:] = [0, 1, 1]
    with h5py.File("filters.h5", "w", libver="latest") as file:
        plugins = [hdf5plugin.LZ4(), hdf5plugin.Bitshuffle(), hdf5plugin.Blosc2(), hdf5plugin.BZip2()]
        for number, options in enumerate([*plugins, {"compression": "szip"}, {"compression": "lzf"}, {"scaleoffset": 0}]):
            file.create_dataset(f"d{number}", data=rows.reshape(-1, 10), chunks=(64, 4), **options)
        for number, plugin in enumerate([hdf5plugin.Bitshuffle, hdf5plugin.Blosc2]):
            file.create_dataset(f"zstd{number}", data=rows, **plugin(cname="zstd"))
        file.create_dataset("zstd", data=rows, **hdf5plugin.Zstd())
        narrow = h5py.h5t.STD_I32BE.copy()
        narrow.set_precision(12)
        narrow.set_offset(3)
        h5py.h5d.create(file.id, b"narrow", narrow, h5py.h5s.create_simple((500,)))
        file["narrow"][:] = np.arange(-250, 250)
    return sorted(Path().iterdir())


def leaves(value: Any) -> Iterator[Any]:
    """What pyarrow or h5py gives, as a run of plain values. Members are in the order of the type."""
    if isinstance(value, dict):
        yield from leaves(list(value.values()))
    elif isinstance(value, np.void):
        yield from leaves([value[name] for name in value.dtype.names] if value.dtype.names else value.tobytes())
    elif isinstance(value, (list, np.ndarray)):
        for item in value.ravel() if isinstance(value, np.ndarray) else value:
            yield from leaves(item)
    elif isinstance(value, (complex, np.complexfloating)):
        yield from leaves([value.real, value.imag])
    elif isinstance(value, (bytes, str)):
        yield (value.encode(errors="surrogateescape") if isinstance(value, str) else value).decode(errors="replace")
    elif not (value is None or isinstance(value, (h5py.Empty, h5py.Reference))):
        number = value.item() if isinstance(value, np.generic) else value
        yield "NaN" if np.isnan(number) else number


def needs_zstd(dataset: h5py.Dataset) -> bool:
    creation = dataset.id.get_create_plist()
    filters = (creation.get_filter(number) for number in range(creation.get_nfilters()))
    return any(
        kind == 32015 or kind in (32001, 32026) and values[6:7] == (5,) or kind == 32008 and values[4:5] == (3,)
        for kind, _, values, _ in filters
    )


def may_be_skipped(item: Any) -> bool:
    """The rules of docs/hdf5.md, for a dataset or an attribute's id."""

    def is_odd(kind: Any) -> bool:
        if isinstance(kind, h5py.h5t.TypeCompoundID):
            return any(is_odd(kind.get_member_type(member)) for member in range(kind.get_nmembers()))
        if isinstance(kind, (h5py.h5t.TypeArrayID, h5py.h5t.TypeVlenID)):
            return is_odd(kind.get_super())
        if isinstance(kind, h5py.h5t.TypeFloatID):
            return (kind.get_size(), kind.get_fields()[4]) not in {(2, 10), (4, 23), (8, 52)}
        return isinstance(kind, h5py.h5t.TypeReferenceID) or isinstance(kind, h5py.h5t.TypeIntegerID) and kind.get_size() > 8

    if not isinstance(item, h5py.Dataset):
        return is_odd(item.get_type())
    return bool(is_odd(item.id.get_type()) or item.is_virtual or item.external or item.shape is None or needs_zstd(item))


def converted(path: Path, to: str) -> tuple[dict[str, Any], str]:
    """Each column by the path of its dataset or attribute, and the warnings."""
    command = [BINARY, "convert", str(path), "--to", to, "-o", f"out-{to}", "--force", "--window", "10KiB"]
    shutil.rmtree(f"out-{to}", ignore_errors=True)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    columns = {}
    for file in Path(f"out-{to}").iterdir():
        table = pyarrow.parquet.read_table(file) if to == "parquet" else pa.ipc.open_file(file).read_all()
        table.validate(full=True)
        group = table.schema.metadata.get(b"tracewire.group") or table.schema.metadata[b"tracewire.properties"]
        for field, column in zip(table.schema, table.columns, strict=True):
            metadata = field.metadata or {}
            name = metadata.get(b"tracewire.field", field.name.encode())
            at = b"@" if metadata.get(b"tracewire.attribute_of") == group else b"/"
            columns[(group.rstrip(b"/") + at + name).decode()] = column
    return columns, done.stderr


def is_misread(dtype: Any) -> bool:
    """h5py leaves the items of a big-endian sequence in that order, and calls them native."""
    return getattr(h5py.check_vlen_dtype(dtype), "byteorder", None) == ">"


def read_by_h5py(file: h5py.File) -> Iterator[tuple[str, Any, list[Any]]]:
    objects = [file]
    file.visititems(lambda _, item: objects.append(item))
    for item in (item for item in objects if not isinstance(item, h5py.Datatype)):
        # What h5py cannot read is not held against it.
        with contextlib.suppress(OSError, TypeError, ValueError):
            if isinstance(item, h5py.Dataset) and not is_misread(item.dtype):
                yield item.name, item, list(leaves(item[()]))
        for name in item.attrs:
            with contextlib.suppress(OSError, TypeError, ValueError):
                if not is_misread(item.attrs.get_id(name).dtype):
                    yield f"{item.name.rstrip('/')}@{name}", item.attrs.get_id(name), list(leaves(item.attrs[name]))


def check_values(paths: list[Path]) -> None:
    counts: Counter[str] = Counter()
    for path in paths:
        with h5py.File(path, swmr="swmr" in path.name) as file:
            wanted = [(name, may_be_skipped(item), values) for name, item, values in read_by_h5py(file)]
        for to in ("parquet", "arrow"):
            columns, warnings = converted(path, to)
            for name, is_odd, values in wanted:
                is_odd |= "@" in name and (path.name == "short-addresses.h5" or f"{name.split('@')[0]} is skipped" in warnings)
                is_same = name in columns and list(leaves(columns[name].to_pylist())) == values
                outcome = "equal" if is_same else "skipped" if is_odd and warnings and name not in columns else "wrong"
                counts[outcome] += to == "arrow"
                if outcome == "wrong":
                    print(f"{path}: {name}: {name in columns and columns[name].to_pylist()!r:.200} is not {values!r:.200}")
                    counts["failures"] += 1
    print(f"{len(paths)} files: {counts['equal']} datasets and attributes equal h5py's, and {counts['skipped']} are skipped")
    sys.exit(counts["failures"] > 0 or counts["equal"] == 0)


def check_mutations(paths: list[Path]) -> None:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    draw, files = random.Random(1), [path.read_bytes() for path in paths if path.stat().st_size < 1 << 20]
    counts: Counter[str] = Counter()
    for number in range(2000):
        data = bytearray(draw.choice(files))
        for _ in range(draw.choice([1, 4, 16])):
            # Most of the metadata is near the start.
            data[draw.randrange(min(len(data), draw.choice([4096, 1 << 20])))] = draw.choice([0, 255, draw.randrange(256)])
        Path("damaged").write_bytes(data[: draw.randrange(len(data))] if number % 10 == 0 else data)
        shutil.rmtree("out", ignore_errors=True)
        command = [BINARY, "convert", "damaged", "--to", "parquet", "-o", "out"]
        done = subprocess.run(command, capture_output=True, timeout=30, preexec_fn=cap, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"error: mutation {number} ends with {done.returncode}: {done.stderr!r}")
        is_stopped = b"its reader crashed" in done.stderr or b"gave up" in done.stderr
        counts["stop the reader" if is_stopped else "are errors" if done.returncode else "convert"] += 1
    print("of 2,000 mutations,", ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))


def by_pyarrow(rows: int) -> None:
    """The same job as one would write it, so many rows at a time."""

    def array(values: Any) -> pa.Array:
        if values.dtype.names:
            return pa.StructArray.from_arrays([values[name] for name in values.dtype.names], values.dtype.names)
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]) if values.ndim > 1 else pa.array(values)

    with h5py.File("large.h5") as file:
        starts = range(0, len(next(iter(file.values()))), rows)
        parts = (pa.table({name: array(item[start : start + rows]) for name, item in file.items()}) for start in starts)
        first = next(parts)
        with pyarrow.parquet.ParquetWriter("peer.parquet", first.schema, compression="zstd") as writer:
            writer.write_table(first)
            for part in parts:
                writer.write_table(part)


def measure() -> None:
    draw, million = np.random.default_rng(1), 1 << 20

    def compound(file: h5py.File) -> None:
        kind = np.dtype([("time", "i8"), ("x", "f8"), ("y", "f4"), ("z", "f4"), ("id", "u4"), ("flags", "u4")])
        dataset = file.create_dataset("records", (32 * million,), kind, chunks=(1 << 15,))
        for start in range(0, len(dataset), million):
            columns = [np.arange(start, start + million), *draw.normal(size=(3, million)), *draw.integers(999, size=(2, million))]
            dataset[start : start + million] = np.rec.fromarrays(columns, dtype=kind)

    def gzip(count: int, shape: tuple[int, ...]) -> Callable[[h5py.File], None]:
        def write(file: h5py.File) -> None:
            for number in range(count):
                values = draw.integers(999, size=shape).astype("f8")
                file.create_dataset(f"c{number}", data=values, chunks=(million, 1)[: len(shape)], compression=1)

        return write

    cases = {"a compound of 1 GiB": compound, "a chunk for each of 40 channels": gzip(1, (million, 40))}
    for name, write in (cases | {f"{count} gzip columns": gzip(count, (million,)) for count in (12, 24, 40)}).items():
        with h5py.File("large.h5", "w") as file:
            write(file)
        ours, theirs, peak = math.inf, math.inf, 0
        for _ in range(3):
            shutil.rmtree("out", ignore_errors=True)
            command = ["/usr/bin/time", "-f", "%e %M", BINARY, "convert", "large.h5", "--to", "parquet", "-o", "out"]
            seconds, memory = subprocess.run(command, capture_output=True, check=True).stderr.split()
            ours, peak, start = min(ours, float(seconds)), max(peak, int(memory) >> 10), time.monotonic()
            by_pyarrow(million)
            theirs = min(theirs, time.monotonic() - start)
        print(f"{name}: {ours:.2f} s and {peak} MiB, {theirs / ours:.2f} times as fast as h5py with pyarrow")


def main() -> None:
    # One of them declares more values than any machine holds.
    paths = [*sorted(set(DATA.glob("*.h5")) - {DATA / "declared.h5"}), *map(Path, sys.argv[3:])]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        if sys.argv[2] == "speed":
            measure()
        else:
            {"values": check_values, "mutations": check_mutations}[sys.argv[2]](paths + produce())


main()
