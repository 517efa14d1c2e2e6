"""Python's arguments as the API's specs."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InvalidInput

Span: TypeAlias = float | tuple[float, float]
Setting: TypeAlias = str | bool | float | Sequence[int]


def span(argument: str, value: ArrayLike | None) -> dict[str, float] | None:
    if value is None:
        return None
    ends = np.ravel(value).tolist()
    if len(ends) not in (1, 2):
        raise InvalidInput(f"{argument} takes a value or (low, high), not {value!r}")
    return {"low": ends[0], "high": ends[-1]}


def grid(value: int | tuple[int, int, int] | None) -> dict[str, int] | None:
    if value is None:
        return None
    cells = np.ravel(value).tolist()
    if len(cells) != 1 and (len(cells) != 3 or cells[1] != cells[2]):
        raise InvalidInput(f"grid takes N or (LOS, N, N), not {value!r}")
    return {"los": cells[0], "side": cells[-1]}


def table(argument: str, rows: ArrayLike | None, *columns: str) -> list[dict[str, float]] | None:
    if rows is None:
        return None
    # A table with headings may have them in any order.
    headings = getattr(getattr(rows, "dtype", None), "names", None) or getattr(
        rows, "columns", None
    )
    if isinstance(rows, Mapping) or headings is not None:
        named: Any = rows
        if unused := {"b0", "seed"} & {
            str(h).lower() for h in (named if headings is None else headings)
        }:
            raise InvalidInput(f"{argument} cannot have the column {min(unused)}; remove it")
        try:
            rows = np.column_stack([named[column] for column in columns])
        except (KeyError, ValueError):
            raise InvalidInput(f"{argument} needs the columns {', '.join(columns)}") from None
    values = np.asarray(rows, float)
    if values.shape[1:] != (len(columns),) or len(values) == 0:
        raise InvalidInput(f"{argument} takes rows of ({', '.join(columns)}), not {values.shape}")
    return [dict(zip(columns, row, strict=True)) for row in values.tolist()]


def setting(value: Setting) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return ",".join(str(item) for item in np.ravel(value).tolist())


def axis(name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    kinds = set(values) - {"count"}
    if len(kinds) != 1 or not kinds <= {"log", "linear", "integer", "choice"}:
        raise InvalidInput(f"the axis {name} needs one of log, linear, integer and choice")
    (kind,) = kinds
    drawn = (
        {"values": list(map(setting, values[kind]))}
        if kind == "choice"
        else span(name, values[kind])
    )
    return {"setting": name, "count": values.get("count"), kind: drawn}
