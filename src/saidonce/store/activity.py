"""A user's items and lessons as one list in the order of time."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, false, func, select, true, tuple_, union_all

from saidonce.store.items import Item, of_kinds
from saidonce.store.lesson_tables import lessons
from saidonce.store.lessons import StoredLesson, View, within
from saidonce.store.owners import Owner
from saidonce.store.service_tables import items

LESSON = "lesson"


class Paging(Struct, frozen=True, kw_only=True):
    run: str | None
    kinds: Collection[str]
    newest_first: bool
    #: The time and id of the last entry seen, so that new arrivals shift nothing.
    after: tuple[datetime, str] | None
    limit: int


class Page(Struct, kw_only=True):
    entries: list[Item | StoredLesson]
    total: int
    more: bool


def page(connection: Connection, owner: Owner, paging: Paging) -> Page:
    run, kinds, newest_first, after, limit = msgspec.structs.astuple(paging)
    sent = select(items.c.time, items.c.id, items.c.body, false().label("is_lesson"))
    sent = sent.where(items.c.owner == owner.key, of_kinds(kinds))
    learnt = select(lessons.c.time, lessons.c.id, lessons.c.body, true())
    learnt = learnt.where(lessons.c.owner == owner.key)
    if run is not None:
        sent = sent.where(items.c.run == run)
        learnt = learnt.where(*within(owner, View(scope="run", run=run)))
    both = (union_all(sent, learnt) if not kinds or LESSON in kinds else sent).subquery()

    place = tuple_(both.c.time, both.c.id)
    order = [column.desc() if newest_first else column for column in (both.c.time, both.c.id)]
    query = select(both.c.body, both.c.is_lesson).order_by(*order).limit(limit + 1)
    if after:
        query = query.where(place < after if newest_first else place > after)
    rows = connection.execute(query).all()
    return Page(
        entries=[_entry(body, is_lesson) for body, is_lesson in rows[:limit]],
        total=connection.scalar(select(func.count()).select_from(both)) or 0,
        more=len(rows) > limit,
    )


def _entry(body: str, is_lesson: bool) -> Item | StoredLesson:
    if is_lesson:
        return msgspec.json.decode(body, type=StoredLesson)
    return msgspec.json.decode(body, type=Item)
