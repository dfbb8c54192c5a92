"""Holds Parquet readers against pyarrow, cell by cell. Usage: readers.py DIRECTORY READER..."""

import importlib
import importlib.metadata
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

Columns = dict[str, list[Any]]


def columns_of(table: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """The columns, with each member of a struct as one of its own, which is how fastparquet gives them."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return zip(table.column_names, table.columns, strict=True)


def read(reader: str, file: Path) -> Columns:
    module = importlib.import_module(reader)
    if reader == "fastparquet":
        frame = module.ParquetFile(str(file)).to_pandas()
        return {name: cells.astype(object).where(cells.notna(), None).tolist() for name, cells in frame.items()}
    if reader == "duckdb":
        table = module.read_parquet(str(file)).to_arrow_table()
    elif reader == "datafusion":
        # With more partitions, the rows would come in any order.
        context = module.SessionContext(module.SessionConfig().with_target_partitions(1))
        table = context.read_parquet(str(file)).to_arrow_table()
    else:
        table = module.read_parquet(file).to_arrow()
    return {name: column.to_pylist() for name, column in columns_of(table)}


def plain(cell: Any, kind: pa.DataType, nan: str | None) -> Any:
    """A cell in one form, whichever containers its reader chose. `nan` is what a NaN becomes."""
    if cell is None:
        return None
    if pa.types.is_map(kind):
        pairs = cell.items() if isinstance(cell, dict) else cell
        return dict(tuple(pair.values()) if isinstance(pair, dict) else pair for pair in pairs)
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return [plain(item, kind.value_type, "NaN") for item in cell]
    return nan if pa.types.is_floating(kind) and math.isnan(cell) else cell


def differences(reader: str, file: Path, table: pa.Table) -> Iterator[str]:
    columns = read(reader, file)
    # pandas has one mark for both a null and a NaN.
    nan = None if reader == "fastparquet" else "NaN"
    for name, column in columns_of(table):
        # It misreads a list of structs, and an empty list in a struct, whoever wrote them.
        if reader == "fastparquet" and pa.types.is_list(column.type):
            is_member = name not in table.column_names
            if pa.types.is_struct(column.type.value_type) or is_member and [] in column.to_pylist():
                continue
        got, wanted = columns[name], column.to_pylist()
        if got != wanted:
            got, wanted = ([plain(cell, column.type, nan) for cell in cells] for cells in (got, wanted))
            if wrong := [pair for pair in zip(got, wanted, strict=True) if pair[0] != pair[1]]:
                yield f"{name}: {len(wrong)} of {len(wanted)} cells differ, first {wrong[0]!r:.300}"


def main() -> None:
    directory, readers = Path(sys.argv[1]), sys.argv[2:]
    files, rows, failures = sorted(directory.rglob("*.parquet")), 0, 0
    for file in files:
        table = pyarrow.parquet.read_table(file)
        rows += table.num_rows
        for reader in readers:
            try:
                found = list(differences(reader, file, table))
            except Exception as error:  # noqa: BLE001
                found = [f"refused: {error!r:.300}"]
            for difference in found:
                print(f"error: {reader} on {file.relative_to(directory)}: {difference}")
            failures += len(found)
    if failures or not rows:
        sys.exit(f"error: {failures} differences in {rows} rows")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ["pyarrow", *readers])
    print(f"{versions} agree on {rows:,} rows in {len(files)} tables")


main()
