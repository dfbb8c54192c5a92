"""The files of a fleet, and what dial9's layout in S3 says of them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any
from urllib.parse import unquote

import fsspec
from pyspark.sql import datasource as filters

import tracewire

TRACE_NAME = re.compile(r"[^._].*\.bin(\.(active|gz|zst))*", re.IGNORECASE)

TESTS: dict[type, Callable[[Any, Any], bool]] = {
    filters.EqualTo: operator.eq,
    filters.GreaterThan: operator.gt,
    filters.GreaterThanOrEqual: operator.ge,
    filters.LessThan: operator.lt,
    filters.LessThanOrEqual: operator.le,
    filters.In: lambda value, choices: value in choices,
    filters.StringStartsWith: str.startswith,
    filters.StringEndsWith: str.endswith,
    filters.StringContains: operator.contains,
}


@dataclass
class TraceFile:
    """A file at `…/date=D/service=S/time=HHMM/instance=H/boot=B/NAME`, or anywhere else."""

    url: str

    def value(self, key: str) -> str | None:
        parts = (part for part in reversed(self.url.split("/")[:-1]) if part.startswith(f"{key}="))
        return next((unquote(part.partition("=")[2]) for part in parts), None)

    @property
    def columns(self) -> dict[str, date | str | None]:
        try:
            day = date.fromisoformat(self.value("date") or "")
        except ValueError:
            day = None
        return {"date": day, "service": self.value("service"), "host": self.value("instance")}

    @property
    def origin(self) -> str:
        """One process has a directory for each minute."""
        return "/".join(part for part in self.url.split("/")[:-1] if not part.startswith(("date=", "time=")))


def list_files(path: str) -> list[TraceFile]:
    system, pattern = fsspec.url_to_fs(path)
    roots = [pattern] if system.exists(pattern) else sorted(system.glob(pattern))
    if not roots:
        raise FileNotFoundError(path)
    if "local" in system.protocol:
        return [TraceFile(str(file)) for root in roots for file in tracewire.files(root)]
    names = (name for root in roots for name in system.find(root) if name == root or TRACE_NAME.fullmatch(name.rpartition("/")[2]))
    return [TraceFile(system.unstrip_protocol(name)) for name in sorted(names)]


def may_pass(condition: filters.Filter, file: TraceFile, *, is_derived: bool) -> bool:
    """Says no only if no row of the file can pass."""
    is_negated = isinstance(condition, filters.Not)
    condition = condition.child if is_negated else condition
    test = TESTS.get(type(condition))
    value = file.columns.get(".".join(condition.attribute)) if test else None
    if test is None or value is None:
        return True
    # A derived row has the date of its own time, which can lie on the other side of midnight.
    days = (-1, 0, 1) if is_derived else (0,)
    values = [value + timedelta(day) for day in days] if isinstance(value, date) else [value]
    return any(test(value, condition.value) != is_negated for value in values)
