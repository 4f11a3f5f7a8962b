"""Everything that `stats` reports, as its JSON has it."""

from datetime import date, datetime

from msgspec import Struct

from saidonce.core.lessons import Evidence
from saidonce.core.proposals import Usage
from saidonce.measure.rates import Rate
from saidonce.measure.records import RuleRecord
from saidonce.measure.trend import Trend


class Day(Rate, frozen=True, kw_only=True):
    day: date
    #: How many of today's rules were written or strengthened on it.
    rules_landed: int = 0
    #: Its latest corrections, where they were asked for.
    quotes: list[Evidence] = []


class Group(Rate, frozen=True, kw_only=True):
    """One project's or one agent's share."""

    name: str
    trend: Trend


class Size(Struct, frozen=True):
    time: datetime
    bytes: int


class FileSizes(Struct, frozen=True, kw_only=True):
    file: str
    #: After each commit, oldest first; the last is the file as it is now.
    sizes: list[Size]
    #: What it costs in every request.
    tokens: int


class Stats(Rate, frozen=True, kw_only=True):
    days: list[Day]
    trend: Trend
    projects: list[Group]
    agents: list[Group]
    rules: list[RuleRecord]
    files: list[FileSizes]
    #: What saidonce's own model calls used.
    cost: Usage
    skipped: dict[str, int]
    warnings: list[str]
