"""The lessons engine, which the command line, the worker, MCP and the service all use."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct
from sqlalchemy import Connection

from saidonce.core.clock import now
from saidonce.core.errors import SaidonceError, UsageError
from saidonce.core.lessons import Lesson, Scope
from saidonce.core.proposals import Proposal
from saidonce.core.text import digest, normalised
from saidonce.core.transcripts import Turn
from saidonce.store import lessons, occurrences
from saidonce.store.lessons import StoredLesson, View
from saidonce.store.occurrences import Occurrence
from saidonce.store.owners import LOCAL, Owner
from saidonce.workflows.lessons.book import LessonBook
from saidonce.workflows.lessons.extraction import (
    as_teaching,
    extract_offline,
    extract_with,
    proposed_in,
    stated,
)
from saidonce.workflows.workspace import Workspace

if TYPE_CHECKING:
    from saidonce.models.protocol import Model

_MOST_KNOWN = 40
_SHORTEST_ID = 4

#: Asked in the transaction that stores lessons: the ids of the turns erased since they were read.
Erased = Callable[[Connection], Collection[str]]


class Banked(Struct, kw_only=True):
    #: How many lessons are new, and not repeats of stored ones.
    new: int = 0
    #: The lessons that this call found or was given.
    lessons: list[StoredLesson] = []
    #: A model's edits that failed a check, counted by reason.
    dropped: dict[str, int] = {}
    warnings: list[str] = []


class Widened(Struct, kw_only=True):
    #: All of the run's lessons, newest first.
    lessons: list[StoredLesson]
    #: The scope that each widened lesson had before, by its id.
    left: dict[str, Scope]
    #: The ids of those that no earlier reflect has met, whenever they were banked.
    new: set[str]


def bank(
    workspace: Workspace,
    turns: Sequence[Turn],
    *,
    model: "Model | None" = None,
    owner: Owner = LOCAL,
    erased: Erased = lambda _connection: (),
) -> Banked:
    """Store what redacted, detected turns teach, each under its own project and session.

    Nothing widens. A turn counts once however often it is banked, and a model reads it once.
    """
    with workspace.store.reading() as connection:
        settled = occurrences.settled_among(connection, owner, [turn.id for turn in turns])
    if not (unread := [turn for turn in turns if turn.id not in settled]):
        return Banked()
    if model:
        found = extract_with(workspace, model, unread, _known(workspace, owner, unread[0].project))
    else:
        found = extract_offline(unread)
    if not found.occurrences and not found.read:
        return Banked()
    with open_book(workspace, owner) as book:
        gone = erased(book.connection)
        banked = _bank_extracted(book, [o for o in found.occurrences if o.turn not in gone])
        occurrences.settle(book.connection, owner, set(found.read).difference(gone))
    banked.dropped, banked.warnings = found.dropped, found.warnings
    return banked


def bank_proposals(
    workspace: Workspace, proposals: Sequence[Proposal], turns: Sequence[Turn]
) -> None:
    """Store what a model has already drawn from the turns, which spares a second call."""
    if found := proposed_in(proposals, turns):
        with open_book(workspace, LOCAL) as book:
            _bank_extracted(book, found)
            occurrences.settle(book.connection, LOCAL, (each.turn for each in found))


def remember(
    workspace: Workspace, given: Sequence[Lesson], *, project: str, run: str, owner: Owner = LOCAL
) -> Banked:
    """Store lessons as stated, at the scope that each asks for. The same words count once a run."""
    found = [
        stated(teaching, digest(project, run, normalised(teaching.text)), project, run, now())
        for teaching in map(as_teaching, given)
    ]
    with open_book(workspace, owner) as book:
        return _added(book, found)


def widen(workspace: Workspace, run: str, *, owner: Owner = LOCAL) -> Widened:
    """The explicit half of a reflect, after `bank`. On an unchanged run it changes nothing."""
    with open_book(workspace, owner) as book:
        new = occurrences.never_weighed(book.connection, owner, run)
        left = book.widen(run)
        own = lessons.listed(book.connection, owner, View(scope="run", run=run))
    return Widened(lessons=own, left=left, new=new)


def delete_lesson(workspace: Workspace, lesson_id: str, *, owner: Owner = LOCAL) -> bool:
    """The turns that taught it will not teach it again; new ones may."""
    with open_book(workspace, owner) as book:
        return bool(_erased(book, occurrences.find(book.connection, owner, lesson=lesson_id)))


def delete_named(workspace: Workspace, id_start: str) -> StoredLesson:
    """Delete the one lesson of the person at this machine whose id starts so, and return it."""
    if len(id_start) < _SHORTEST_ID:
        raise UsageError(f"Give at least {_SHORTEST_ID} characters of the lesson's id.")
    with workspace.store.reading() as connection:
        found = lessons.with_id_start(connection, LOCAL, id_start.lower())
    if not found:
        raise SaidonceError(f"No lesson has the id {id_start}. See saidonce lessons --all.")
    if len(found) > 1:
        raise UsageError(f"Several lessons' ids start with {id_start}. Give more of it.")
    delete_lesson(workspace, found[0].id)
    return found[0]


def erase_lessons(
    workspace: Workspace,
    *,
    project: str | None = None,
    run: str | None = None,
    turns: Collection[str] | None = None,
    matching: str = "",
    during: Callable[[datetime], bool] = lambda _time: True,
    owner: Owner = LOCAL,
) -> int:
    """Erase the occurrences that meet every filter given, and count the lessons that go with them.

    A lesson that was also taught elsewhere stays, in the words and at the scope that the rest give.
    """
    with open_book(workspace, owner) as book:
        found = occurrences.find(book.connection, owner, project=project, run=run, turns=turns)
        return _erased(book, [o for o in found if during(o.time) and _mentions(o, matching)])


def cited_turns(workspace: Workspace) -> set[str]:
    with workspace.store.reading() as connection:
        return occurrences.cited_turns(connection, LOCAL)


@contextmanager
def open_book(workspace: Workspace, owner: Owner) -> Iterator[LessonBook]:
    with workspace.store.writing() as connection:
        yield LessonBook(connection, owner, workspace.settings.scopes)


def _known(workspace: Workspace, owner: Owner, project: str) -> list[str]:
    """On this machine a model is allowed for one project, so it is told of no other's lessons."""
    view = View(project=project if owner == LOCAL else None)
    with workspace.store.reading() as connection:
        return [lesson.text for lesson in lessons.listed(connection, owner, view, _MOST_KNOWN)]


def _bank_extracted(book: LessonBook, found: list[Occurrence]) -> Banked:
    """A model's reading of a turn replaces the offline one; any other second reading is dropped."""
    turns = {each.turn for each in found}
    earlier = occurrences.find(book.connection, book.owner, turns=turns)
    settled = occurrences.settled_among(book.connection, book.owner, turns)
    cited = {each.turn for each in earlier}
    fresh = [
        each
        for each in found
        if each.turn not in settled and (each.origin == "model" or each.turn not in cited)
    ]
    banked = _added(book, fresh)
    reread, kept = {each.turn for each in fresh}, {(each.lesson, each.turn) for each in fresh}
    offline = [each for each in earlier if each.origin == "offline" and each.turn in reread]
    book.remove([each for each in offline if (each.lesson, each.turn) not in kept])
    return banked


def _added(book: LessonBook, found: list[Occurrence]) -> Banked:
    taught, new = book.add(found)
    return Banked(new=new, lessons=lessons.with_ids(book.connection, book.owner, taught))


def _erased(book: LessonBook, found: list[Occurrence]) -> int:
    occurrences.settle(book.connection, book.owner, (each.turn for each in found))
    return book.remove(found)


def _mentions(occurrence: Occurrence, words: str) -> bool:
    said = occurrence.teaching
    parts = [said.text, said.category, said.trigger, said.rationale, *said.conditions]
    parts += [evidence.quote for evidence in said.evidence]
    return any(words.casefold() in part.casefold() for part in parts)
