"""Reads binary traces as Arrow tables, which pyarrow, Polars and DuckDB take directly."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict, TypeVar, Unpack

from . import _native
from ._native import Table

if TYPE_CHECKING:
    from ._native import _Input, _Problem

__all__ = ["Options", "Source", "Table", "TraceError", "TraceWarning", "event_types", "files", "scan", "tables"]

DERIVED = ("intervals", "samples")
"""The tables that are made of many events."""


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


_One: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | _Readable
Source: TypeAlias = _One | Iterable[_One]
"""A file's or a directory's path, a trace's bytes, a binary file object, or several of those."""
_T = TypeVar("_T")


class Options(TypedDict, total=False):
    """The command line's selections and limits. Sizes are in bytes."""

    events: str | Sequence[str]
    where: str | Sequence[str]
    since: int | str | datetime | None
    until: int | str | datetime | None
    format: str | None
    metadata: str | os.PathLike[str] | None
    recover: bool
    strict: bool
    partial: bool
    """After damage, warn and go on with the next input. All whole events before it are kept."""
    symbols: Sequence[str | os.PathLike[str]] | None
    """Names a recording's addresses from the files that it names, looking first in these directories."""
    jobs: int | None
    max_input: int | None
    max_frame: int | None
    max_storage: int | None
    max_depth: int | None
    max_expansion: int | None


class _Described(Exception):
    file: str | None = None
    status: str | None = None
    """`truncated`, `malformed` or `limit`."""
    name: str | None = None
    """A stable name for the cause, such as `unknown_frame_tag`."""
    offset: int | None = None
    """Where the frame that stopped the reading begins, in decompressed bytes."""


class TraceError(_Described):
    """An input is damaged, or passes a limit."""


class TraceWarning(_Described, UserWarning):
    """Something is missing from the result, or had to be assumed. It has a `status` if an input was not read to its end."""


def scan(source: Source, event: str, **options: Unpack[Options]) -> Table:
    """Reads the table of one event type, or `intervals` or `samples`."""
    if event in DERIVED:
        found = _result(_native.tables(_inputs(source), _settings(options), None, True))
    else:
        found = _result(_native.tables(_inputs(source), _settings({"events": event, **options}), event, False))
    match [table for table in found if table.name == event]:
        case [table]:
            return table
        case []:
            raise LookupError(f"the source has no event type {event!r}; event_types() lists those that it has")
        case _:
            raise ValueError(f"the layouts of {event!r} are too unlike for one table; tables() gives them all")


def tables(source: Source, **options: Unpack[Options]) -> list[Table]:
    """Reads the tables of all event types in one pass. Each has its schema."""
    return _result(_native.tables(_inputs(source), _settings(options), None, False))


def event_types(source: Source, **options: Unpack[Options]) -> dict[str, int]:
    """Counts the events of each type."""
    return _result(_native.event_types(_inputs(source), _settings(options)))


def files(directory: str | os.PathLike[str]) -> list[Path]:
    """Lists the files that a directory stands for: each trace in and below it once."""
    return _result(_native.files(Path(directory), _settings({})))


def _inputs(source: Source) -> list[_Input]:
    return list(_each(source))


def _each(source: Any) -> Iterator[_Input]:
    if isinstance(source, bytes | bytearray | memoryview):
        yield None, lambda: io.BytesIO(source)
    elif hasattr(source, "read"):
        location = next((name for key in ("path", "name") if isinstance(name := getattr(source, key, None), str)), None)
        start = source.tell() if getattr(source, "seekable", bool)() else None
        passes = 0

        def rewound() -> Any:
            nonlocal passes
            passes += 1
            if start is not None:
                source.seek(start)
            elif passes > 1:
                raise ValueError("this window takes two passes, and the file object cannot seek")
            return source

        yield location, rewound
    elif isinstance(source, str | os.PathLike):
        yield Path(source)
    else:
        for item in source:
            yield from _each(item)


def _settings(options: Options) -> dict[str, object]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    settings: dict[str, Any] = dict.fromkeys(Options.__optional_keys__) | dict(options)
    for key in ("events", "where"):
        settings[key] = [settings[key]] if isinstance(settings[key], str) else list(settings[key] or ())
    for key in ("recover", "strict", "partial"):
        settings[key] = bool(settings[key])
    for key in ("since", "until"):
        if settings[key] is not None:
            settings[key] = settings[key].isoformat() if isinstance(settings[key], datetime) else str(settings[key])
    return settings


def _result(outcome: tuple[_T | None, list[_Problem]]) -> _T:
    result, problems = outcome
    for problem in problems[:-1] if result is None else problems:
        warnings.warn(_describe(TraceWarning(problem["message"]), problem), stacklevel=3)
    if result is None:
        raise _describe(TraceError(problems[-1]["message"]), problems[-1])
    return result


_D = TypeVar("_D", bound=_Described)


def _describe(error: _D, problem: _Problem) -> _D:
    error.file, error.status, error.name, error.offset = (
        problem["file"],
        problem["status"],
        problem["name"],
        problem["offset"],
    )
    return error
