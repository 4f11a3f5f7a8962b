"""The orders in a message that could outlast the task, and how clearly they would."""

import re
from enum import IntEnum
from functools import lru_cache

from msgspec import Struct

from saidonce.core.claims import claim_of
from saidonce.core.prose import TYPED_LIMIT, is_routine, typed_sentences, words_in
from saidonce.core.redacted import REDACTED
from saidonce.core.similarity import key_terms
from saidonce.core.text import one_line
from saidonce.core.vocabulary import CJK, RIVALS, words_of
from saidonce.proposals.offline.english import Order, order_in
from saidonce.proposals.offline.languages import foreign_order_in, may_be_standing
from saidonce.proposals.offline.topics import is_about_product, is_practice


class Reach(IntEnum):
    #: It may concern only the task at hand, so it must recur to count.
    UNCLEAR = 0
    #: It corrects or sets a way of working.
    PRACTICE = 1
    #: The person said that it always holds.
    STANDING = 2


class Directive(Struct, frozen=True):
    rule: str
    quote: str
    reach: Reach


_CUES = words_of("""
    always never don't dont not no stop quit avoid instead rather prefer remember forget forgot before
    after whenever when every each unless until only future forward from time rule convention
    uses use using squash rebase told keep
    siempre nunca ahora sempre agora poi mai toujours jamais maintenant immer nie niemals ab zukunft
""")
_REBUKE = re.compile(r"(?i)\W*(?:no+|nope|wrong|stop|ugh|again|wait)\s*[,.!:—–-]|不对|違う|아니")
_MOMENTARY = re.compile(
    r"(?i)\b(?:now|today|tonight|tomorrow|this time|for the moment|at the moment|yet|currently|again"
    r"|(?:step|phase|task|story|option|line|issue|pr|item) #?\d+|above|below|earlier|as well|too$"
    r"|(?:move|moving|go|going) (?:on|further)|get(?:ting)? started|proceed\w*|continu\w+|the rest"
    r"|the (?:same|other|latest|last|previous|next|following|old|fix|bug|issue|error|problem)s?"
    r"|you (?:just|did|made|added|wrote)|here|there|ones?$)\b|#\d|\d\.\d\b|://|(?<!\S)@\S+[./]|\[|:$"
)
_POINTING = re.compile(
    r"(?i)\b(?:this|these|those)\b|\bthat(?:$|[,;]| (?:way|one|file|again|anymore)\b)"
    r"|\b(?:do|use|run|like|for|to|with|of|in|on|add|change|touch|commit|push) that\b"
)
_PRONOUN = re.compile(r"(?i)\b(?:it|them|its|they)\b")
_HABIT = re.compile(
    r"(?i)\b(?:before|after) (?:you |any |a )?(?:commit|push|merg|open|finish|say|tell|claim|writ|mak"
    r"|edit|chang|declar|call|mark|report)\w*|^when (?:you |\w+ing )|\b(?:commit messages|your "
    r"(?:answers|replies|responses))\b"
)
_DONE_WRONG = re.compile(r"(?i)\b(?:stop|quit) \w+ing\b")
#: Alone, a ban on the agent's very job means "not before I say so".
_HOLD_OFF = re.compile(
    r"(?i)do not (?:(?:write|change|edit|touch|make) (?:any |the )?(?:code|changes|files)"
    r"|(?:implement|change|edit|code|commit|push|merge|deploy)(?: anything)?)(?=(?: just)?(?: yet)?(?:$|,))"
)
_THAT_COMMAND = re.compile(r"(?i)^(do not|never) (?:do|run|use) (?:that|this|it)(?: command)?\b")
_INSTEAD = re.compile(r"(?i)^(?:use|prefer)\b|\binstead$|\bby name\b")
_BAN = re.compile(r"(?i)(?:do not|never|avoid)\b")


def may_direct(message: str) -> bool:
    """A quick look, which spares most messages the close reading."""
    opening = message[:TYPED_LIMIT]
    if not opening.isascii() and may_be_standing(opening):
        return True
    return not _CUES.isdisjoint(words_in(opening))


def directives_in(message: str, *, corrects: bool, refused: str) -> list[Directive]:
    """`corrects`: it finds fault with the agent. `refused`: the call that it turned down."""
    corrects = corrects or bool(refused or _REBUKE.match(message))
    orders = [(sentence, _order(sentence)) for sentence in typed_sentences(message)]
    found = []
    while orders:
        quote, order = orders.pop(0)
        if order and orders and (after := orders[0][1]) and _completes(order, after):
            start = message.index(quote)
            end = message.index(orders[0][0], start) + len(orders.pop(0)[0])
            quote = message[start:end]
            order = Order(f"{order.text}; {_lowered(after.text)}", order.standing or after.standing)
        if order and (directive := _judge(_with_command(order, refused), quote, corrects)):
            found.append(directive)
    return found


@lru_cache(maxsize=20_000)
def _order(sentence: str) -> Order | None:
    if REDACTED in sentence:
        return None
    if re.search(f"[{CJK}]", sentence):
        return foreign_order_in(sentence)
    return foreign_order_in(sentence) or order_in(sentence)


def _completes(ban: Order, following: Order) -> bool:
    """Whether the next sentence says what to do instead."""
    return bool(_BAN.match(ban.text) and _INSTEAD.search(following.text))


def _with_command(order: Order, refused: str) -> Order:
    """Name the refused command, which the person had no need to."""
    command = re.match(
        r"[a-z][\w.-]*(?: [a-z-]+(?= |$))?(?: --?[A-Za-z-]+(?= |$))*(?: \.$)?",
        refused.split("&& ")[-1],
    )
    if not command:
        return order
    text = _THAT_COMMAND.sub(rf"\1 run `{command[0]}`", order.text)
    if re.fullmatch(r"(?i)(?:use|run) (?:\S+ ){1,4}instead|use \S+", text):
        text = f"{text.removesuffix(' instead')} instead of `{command[0]}`"
    return Order(text, order.standing)


def _judge(order: Order, quote: str, corrects: bool) -> Directive | None:
    if held := _HOLD_OFF.match(order.text):
        return Directive(_as_rule(f"{held[0]} until I ask for it"), quote, Reach.UNCLEAR)
    text = order.text
    if _MOMENTARY.search(text) or _dangles(text) or not _is_whole(text):
        return None
    if is_about_product(text) and not (order.standing and is_practice(text)):
        return None
    if order.standing:
        return Directive(_as_rule(text), quote, Reach.STANDING)
    if _sets_practice(text, quote, corrects):
        return Directive(_as_rule(text), quote, Reach.PRACTICE)
    claim = claim_of(text)
    if is_routine(claim.terms) and not (claim.unwanted or corrects and "run" in text.lower()):
        return None
    return Directive(_as_rule(text), quote, Reach.UNCLEAR)


def _sets_practice(text: str, quote: str, corrects: bool) -> bool:
    claim = claim_of(text)
    for group in RIVALS:
        if group & claim.wanted and (group & claim.unwanted or corrects and len(claim.terms) <= 2):
            return True
    if not is_practice(text):
        return False
    if _HABIT.search(text) or _DONE_WRONG.search(quote):
        return True
    # "The" points to something in the task at hand; a practice is put in general terms.
    general = not re.search(r"(?i)\b(?:the|new|a)\b", text) and len(claim.terms) <= 8
    return corrects and general and bool(claim.unwanted or text.endswith(" first"))


def _dangles(text: str) -> bool:
    """Whether it points to something that only the conversation holds."""
    if _POINTING.search(text):
        return True
    pronoun = _PRONOUN.search(text)
    return bool(pronoun and len(key_terms(text[: pronoun.start()])) < 3)


def _is_whole(text: str) -> bool:
    balanced = text.count("(") == text.count(")") and not (
        text.count("`") % 2 or text.count('"') % 2
    )
    enough = bool(key_terms(text)) and (" " in text or not text.isascii())
    return balanced and enough and len(text) <= 200 and not text.endswith(("…", " to", " the"))


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:]


def _as_rule(text: str) -> str:
    text = one_line(re.sub(r"\bi\b(?![./-])", "I", text))
    if re.search(f"[{CJK}]", text):
        return text
    return text[0].upper() + text[1:] + ("" if text.endswith((".", " -A")) else ".")
