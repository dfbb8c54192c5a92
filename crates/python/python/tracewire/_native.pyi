from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict, final

from . import _Readable

class _Problem(TypedDict):
    file: str | None
    message: str
    status: str | None
    name: str | None
    offset: int | None

_Input: TypeAlias = Path | tuple[str | None, Callable[[], _Readable]]

@final
class Table:
    @property
    def name(self) -> str: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

def tables(
    inputs: Sequence[_Input], settings: Mapping[str, object], event: str | None, derived: bool
) -> tuple[list[Table] | None, list[_Problem]]: ...
def event_types(
    inputs: Sequence[_Input], settings: Mapping[str, object]
) -> tuple[dict[str, int] | None, list[_Problem]]: ...
def files(path: Path, settings: Mapping[str, object]) -> tuple[list[Path] | None, list[_Problem]]: ...
