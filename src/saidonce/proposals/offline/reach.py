"""Whether an order could outlast the task in which it was given."""

import re
from enum import IntEnum

from saidonce.core.claims import claim_of
from saidonce.core.prose import is_routine
from saidonce.core.similarity import key_terms
from saidonce.core.vocabulary import RIVALS
from saidonce.proposals.offline import phrases
from saidonce.proposals.offline.english import Order
from saidonce.proposals.offline.topics import is_about_product, is_practice, names_command


class Reach(IntEnum):
    #: It may concern only the task at hand, so it must recur to count.
    UNCLEAR = 0
    #: It corrects or sets a way of working.
    PRACTICE = 1
    #: The person said that it always holds.
    STANDING = 2


BAN = re.compile(r"(?i)(?:do not|never|avoid)\b|leave .* alone")

_MOMENTARY = re.compile(
    r"(?i)\b(?:now|today|tonight|tomorrow|this time|the moment|yet|currently|again|anything else"
    r"|(?:step|phase|task|story|option|line|issue|pr|item) #?\d+|above|below|earlier|as well"
    r"|(?:move|moving|go|going) (?:on|further)|get(?:ting)? started|proceed\w*|continu\w+|the rest"
    r"|the (?:same|other|latest|last|previous|next|following|old|fix|bug|issue|error|problem)s?"
    r"|you (?:just|did|made|added|wrote)|here|there)\b|#\d|(?<!\S)@\S+[./]|\[|:$"
)
_POINTING = re.compile(
    r"(?i)\b(?:this|these|those)\b|\bthat(?:$|[,;]| (?:way|one|file|again|anymore)\b)"
    r"|\b(?:do|use|run|like|for|to|with|of|in|on|add|change|touch|commit|push) that\b"
)
_PRONOUN = re.compile(r"(?i)\b(?:it|them|its|they|ones?$)\b")
_HABIT = re.compile(
    r"(?i)\b(?:before|after) (?:you |any |a )?(?:commit|push|merg|open|finish|say|tell|claim|writ"
    r"|mak|edit|chang|declar|call|mark|report)|^when (?:you |\w+ing )|\byourself instead\b"
    r"|^(?:keep|write|use|prefix) .*\bcommit messages\b"
)
#: A source file, an identifier, a link or a repair belongs to one task.
_PARTICULAR = re.compile(
    r"\w\.(?:py|[jt]sx?|go|rs|java|rb|css|html|md)\b|\b(?:in|from|to) [a-z]+[A-Z]\w|://|\d\.\d"
    r"|(?i:(?:^|, )(?:fix|remove|delete|revert|undo|rename|move|review|look|read|show|give) )"
)
_NARROWS_TASK = re.compile(r"(?i)\b(?:no need|let['’]?s not|for now|not yet|this time)\b")
_DEFINITE = re.compile(r"(?i)\b(?:the|new|a|my|our|anything|everything)\b")


def reach_of(order: Order, quote: str, *, corrects: bool) -> Reach | None:
    """None if it could not be a rule, however often it is said."""
    text = order.text
    if _MOMENTARY.search(text) or _dangles(text) or not _is_whole(text):
        return None
    if is_about_product(text) and not (order.standing and is_practice(text)):
        return None
    reminds = bool(phrases.REMINDS.search(quote))
    if order.standing or (reminds and _picks_tool(text, corrects=True)):
        return Reach.STANDING
    if _picks_tool(text, corrects=corrects) or _sets_practice(text, quote, corrects, reminds):
        return Reach.PRACTICE
    is_chore = is_routine(key_terms(text)) and not BAN.match(text)
    return None if is_chore and not (corrects and "run" in text.lower()) else Reach.UNCLEAR


def _picks_tool(text: str, *, corrects: bool) -> bool:
    claim = claim_of(text)
    brief = corrects and len(claim.terms) <= 3 and bool(re.search("(?i)us[ae]|用|使|[써쓰]", text))
    return any(
        group & claim.terms and (brief or (group & claim.wanted and group & claim.unwanted))
        for group in RIVALS
    )


def _sets_practice(text: str, quote: str, corrects: bool, reminds: bool) -> bool:
    if not is_practice(text) or _PARTICULAR.search(text):
        return False
    claim = claim_of(text)
    stops_habit = text.startswith("do not") and phrases.STOP_DOING.search(quote)
    if _HABIT.search(text) or stops_habit or "your answers" in quote:
        return True
    if len(claim.terms) > 8 or "until I" in text or _NARROWS_TASK.search(quote):
        return False
    if reminds and (BAN.match(text) or not is_routine(claim.terms)):
        return True
    # "The" points to something in the task at hand; a practice is put in general terms.
    if _DEFINITE.search(text):
        return bool(BAN.match(text)) and claim.contrast and corrects
    if is_routine(claim.terms):
        return (
            corrects
            and (names_command(text) or "git " in text)
            and bool(claim.unwanted or "first" in text)
        )
    return bool(BAN.match(text)) or (corrects and (claim.contrast or text.endswith(" first")))


def _dangles(text: str) -> bool:
    """Whether it points to something that only the conversation holds."""
    if _POINTING.search(text):
        return True
    pronoun = _PRONOUN.search(text)
    return bool(pronoun and len(key_terms(text[: pronoun.start()])) < 3)


def _is_whole(text: str) -> bool:
    unpaired = text.count("(") != text.count(")") or text.count("`") % 2 or text.count('"') % 2
    enough = bool(key_terms(text)) and (" " in text or not text.isascii())
    return enough and not unpaired and len(text) <= 200 and not text.endswith(("…", " to", " the"))
