"""What several queries need and SQLAlchemy spells differently for each database."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Table

T = TypeVar("T")

_MOST_PARAMETERS = 500


def upsert(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, object]],
    *,
    replace: bool = True,
) -> None:
    """Insert the rows. One whose primary key is taken replaces the old row, or is dropped."""
    if not rows:
        return
    insert: Any = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)
    key = table.primary_key.columns.keys()
    changed = {name: insert.excluded[name] for name in rows[0] if name not in key}
    if replace and changed:
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=changed), rows)
    else:
        connection.execute(insert.on_conflict_do_nothing(), rows)


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Slices small enough for an IN clause."""
    for start in range(0, len(items), _MOST_PARAMETERS):
        yield items[start : start + _MOST_PARAMETERS]


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
