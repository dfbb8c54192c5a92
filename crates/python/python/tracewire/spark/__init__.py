"""A Spark data source for raw traces: `register(spark)`, and then `spark.read.format("tracewire")`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import fsspec
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, Filter, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import tracewire

from .columns import DAMAGE, column_name, conform, schema_of
from .layout import TraceFile, list_files, may_pass

__all__ = ["register"]


def register(spark: SparkSession) -> None:
    """Makes the format `tracewire` known to a session, and lets Spark hand it filters."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(TracewireSource)


@dataclass
class Work(InputPartition):  # type: ignore[misc]
    """One file or, for a derived table, all the files of one origin."""

    files: Sequence[TraceFile]


@dataclass
class Request:
    """What each piece of work is asked for."""

    event: str
    is_permissive: bool
    options: dict[str, Any]

    def scan(self, work: Work, *, partial: bool) -> tuple[tracewire.Table | None, list[tracewire.TraceWarning]]:
        """Returns the table if these files have one, and what is wrong with them."""
        with ExitStack() as stack, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", tracewire.TraceWarning)
            urls = [file.url for file in work.files]
            sources = [stack.enter_context(fsspec.open(url)) if "://" in url else url for url in urls]
            try:
                # Spark has a task on each core already.
                table = tracewire.scan(sources, self.event, jobs=1, strict=True, partial=partial, **self.options)
            except LookupError as error:
                # A file object's own KeyError is no lack of the event type.
                if type(error) is not LookupError:
                    raise
                table = None
        return table, [it.message for it in caught if isinstance(it.message, tracewire.TraceWarning)]


class TracewireSource(DataSource):  # type: ignore[misc]
    """The options are `event`, `mode`, `prune`, `recover`, `schemaFiles`, `maxInput` and `maxStorage`."""

    @classmethod
    def name(cls) -> str:
        return "tracewire"

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        if "event" not in options or "path" not in options:
            raise ValueError('give the table and the traces, as in .option("event", "PollStartEvent").load("traces")')
        mode = options.get("mode", "FAILFAST").upper()
        if mode not in ("FAILFAST", "PERMISSIVE"):
            raise ValueError("the mode is FAILFAST or PERMISSIVE")
        sizes = {"max_input": "maxInput", "max_storage": "maxStorage"}
        settings: dict[str, Any] = {name: int(options[key]) for name, key in sizes.items() if key in options}
        settings["recover"] = options.get("recover", "false").lower() == "true"
        self.request = Request(options["event"], mode == "PERMISSIVE", settings)
        self.is_inferred = False

    def work(self) -> list[Work]:
        files = list_files(self.options["path"])
        if self.request.event not in tracewire.DERIVED:
            return [Work([file]) for file in files]
        by_origin: dict[str, list[TraceFile]] = {}
        for file in files:
            by_origin.setdefault(file.origin, []).append(file)
        return [Work(files) for files in by_origin.values()]

    def schema(self) -> StructType:
        """Merges the schemas of a few files that have the table, from all over the listing."""
        self.is_inferred = True
        if self.request.event in tracewire.DERIVED:
            schemas = [pa.schema(tracewire.scan([], self.request.event))]
        else:
            work, wanted = self.work(), int(self.options.get("schemaFiles", "8"))
            schemas = []
            shares = [work[len(work) * index // wanted : len(work) * (index + 1) // wanted] for index in range(wanted)]
            for share in shares:
                found = (self.request.scan(piece, partial=True)[0] for piece in share)
                schemas += [pa.schema(table) for table in [next(filter(None, found), None)] if table]
        if not schemas:
            raise LookupError(f"no file in {self.options['path']} has the event type {self.request.event!r}")
        return from_arrow_schema(schema_of(schemas, lists_damage=self.request.is_permissive))

    def reader(self, schema: StructType) -> TracewireReader:
        reader = PruningReader if self.options.get("prune", "false").lower() == "true" else TracewireReader
        return reader(self.request, self.work(), to_arrow_schema(schema), self.is_inferred)


class TracewireReader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, request: Request, work: list[Work], schema: pa.Schema, is_inferred: bool) -> None:
        if request.is_permissive and DAMAGE not in schema.names:
            raise ValueError(f"in PERMISSIVE mode, the schema needs the string column {DAMAGE}")
        self.request, self.work, self.schema, self.is_inferred = request, work, schema, is_inferred

    def partitions(self) -> list[Work]:
        work, self.work = self.work, []
        # Spark takes no partitions at all for one that is None.
        return work or [Work([])]

    def read(self, partition: Work) -> Iterator[pa.RecordBatch]:
        if not partition.files:
            return
        table, problems = self.request.scan(partition, partial=self.request.is_permissive)
        first = partition.files[0]
        for batch in pa.RecordBatchReader.from_stream(table) if table else ():
            names = batch.schema.names if self.request.event in tracewire.DERIVED else map(column_name, batch.schema.names)
            extra = set(names) - set(self.schema.names)
            if extra and self.is_inferred:
                raise ValueError(
                    f"{first.url} has the column {min(extra)!r}, which the files that gave the schema lack; "
                    "raise the option schemaFiles, or give a schema"
                )
            yield conform(batch, first, self.schema)
        by_name = {file.url.split("://")[-1].lstrip("/"): file for file in partition.files}
        for problem in problems:
            if problem.status and self.request.is_permissive:
                file = by_name.get((problem.file or "").lstrip("/"), first)
                yield conform(pa.record_batch({DAMAGE: [str(problem)], "trace_file": [problem.file]}), file, self.schema)
            else:
                warnings.warn(problem, stacklevel=1)


class PruningReader(TracewireReader):
    """It must be asked for. Spark keeps one plan for each `load()`, and would use a pruned one for a scan with other filters."""

    def pushFilters(self, filters: list[Filter]) -> list[Filter]:
        """Leaves out the files whose paths fail a filter. Spark still tests each row."""
        is_derived = self.request.event in tracewire.DERIVED
        self.work = [
            work
            for work in self.work
            if any(all(may_pass(it, file, is_derived=is_derived) for it in filters) for file in work.files)
        ]
        return filters
