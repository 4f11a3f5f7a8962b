"""Which written rules a typed message repeats, or complains that the agent broke.

A false match would blame a rule that works, so in doubt there is none. Shared words do not decide:
the message must ask for what the rule wants, or reject what it forbids.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from saidonce.core.claims import Claim, claim_of, sentences_of
from saidonce.core.prose import is_routine, typed_sentences
from saidonce.core.transcripts import Turn
from saidonce.core.vocabulary import RIVALS, VERBS, is_name, words_of

_TOOLS = frozenset().union(*RIVALS)
#: Terms that any two sentences about an agent's work may share.
_VAGUE = words_of("before after user agent yet yourself")
_OPENING = 2_000
_INSISTS = re.compile(
    r"\b(?:never|always|again|instead|stop|told you|i said|remember|forg[eo]t|do not|don'?t"
    r"|you keep|why (?:did|are) you|you did(?:n'?t| not)|rules?|(?:each|every) time"
    r"|from now on|before (?:you|\w+ing))\b|, not\b|^no\b",
    re.I | re.M,
)
_PRESCRIBES = re.compile(
    r"\b(?:never|always|must|should|only|avoid|prefer|please|instead|rather than|do not|don'?t"
    r"|we use|(?:need|have) to|no need|banned|forbidden)\b"
    r"|[,;:] (?:not?|use) |^(?:no|only) |\bnot to\b",
    re.I,
)
_CONDITION = re.compile(r"^(?:before|after|when|whenever|if|for|in)\b[^,]{1,80}, ", re.I)
_LABEL = re.compile(r"^\W*\*\*[^*]{1,60}(?::\*\*|\*\*:)\s*|^[A-Z]{4,}:\s*")
_QUOTATION = re.compile(r'"[^"]* [^"]*"')
_STILL = r"(?:(?:just|still|again|also|once again) )*"
#: A complaint or a question, put as the order that it implies.
_AS_ORDERS = tuple(
    (re.compile(pattern), order)
    for pattern, order in (
        (r"^(?:(?:no+|nope|wrong|wait)\s*[,.!:-]+\s*|(?:ugh|hey|again|but|and|ok)\b\W*)+", ""),
        (
            r"^.{0,40}?\b(?:(?:told|asked) you|(?:i|we) said|the rules?(?: says?)?|\.md says)\b"
            r"(?: before| already| twice| again)?[:,]?(?: to)? ",
            "please ",
        ),
        (rf"\byou {_STILL}(?:forgot(?: to)?|didn'?t|did not|haven'?t|skipped)\b", "; please"),
        (r"\bwhy (?:(?:did|are|do|have)n'?t (?:you|we)|\w+ (?:you|we) not)\b", "; please"),
        (r"^(?:can|could) (?:you|we)\b|^remember\b", "please"),
        (r"\bwhy (?:did|are|do|would) you\b|\byou (?:keep|kept)\b", "; never"),
        (
            rf"(?<!when )(?<!if )(?<!after )\byou(?:'re| are|'ve| have)? {_STILL}"
            r"(?=(?:\w+(?:[^e]ed|ing)|ran|wrote|put|made)\b)(?:ran )?",
            "; never ",
        ),
    )
)


class Matcher:
    """An index of rules by their terms, so that a sentence meets only those that share some."""

    def __init__(self, wordings: Iterable[tuple[int, str]]) -> None:
        """Takes each rule's number with a wording of it; a rule may have several."""
        self._claims = [(n, claim) for n, text in wordings for claim in _orders_in(text)]
        self._holding: dict[str, list[int]] = {}
        for place, (_, claim) in enumerate(self._claims):
            for term in claim.terms:
                self._holding.setdefault(term, []).append(place)

    def rules_in(self, turn: Turn) -> dict[int, str]:
        """The number of each rule that the turn repeats, with the sentence that does."""
        found: dict[int, str] = {}
        for sentence in _objections(turn) if self._claims else ():
            order = _as_order(sentence)
            said, agrees = claim_of(order), _repeats if is_order(order) else _echoes
            shared = Counter(place for term in said.terms for place in self._holding.get(term, ()))
            for place, count in shared.items():
                number, rule = self._claims[place]
                if 3 * count >= len(said.terms) and agrees(said, rule):
                    found.setdefault(number, sentence)
        return found


def is_order(sentence: str) -> bool:
    """Whether it tells the agent what to do, rather than what there is."""
    plain = _LABEL.sub("", sentence).lstrip("*_ ")
    verb = _CONDITION.sub("", plain).partition(" ")[0].strip("*_").lower()
    in_english = plain.isascii() or verb.isascii()
    return verb in VERBS or verb == "stop" or bool(_PRESCRIBES.search(plain)) or not in_english


def _orders_in(rule: str) -> Iterator[Claim]:
    """A sentence that ends in a colon is only half of an order."""
    sentences = sentences_of(_QUOTATION.sub("", _LABEL.sub("", rule)))
    orders = [s for s in sentences if is_order(s) and not s.rstrip("*_ ").endswith(":")]
    yield from map(claim_of, orders)
    if len(orders) == 2 and len(rule) < 120:  # "Use pnpm. Never npm." is one thought.
        yield claim_of("; ".join(order.rstrip(".") for order in orders))


def _objections(turn: Turn) -> list[str]:
    """The detector misses some corrections, so a sentence that insists counts in any turn."""
    if turn.kind in ("correction", "preference"):
        return typed_sentences(turn.text)
    if not _INSISTS.search(turn.text, 0, _OPENING):
        return []
    return [sentence for sentence in typed_sentences(turn.text) if _INSISTS.search(sentence)]


def _as_order(sentence: str) -> str:
    order = sentence.lower().replace("’", "'")
    for pattern, plain in _AS_ORDERS:
        order = pattern.sub(plain, order)
    return order


def _echoes(said: Claim, rule: Claim) -> bool:
    """Nearly the rule's own words, which count however the sentence is built."""
    shared = said.terms & rule.terms
    close = len(shared) > 3 and 3 * len(shared) >= 2 * len(said.terms | rule.terms)
    return close and _same_side(said, rule)


def _repeats(said: Claim, rule: Claim) -> bool:
    if not _same_side(said, rule):
        return False
    shared, beyond = (said.terms & rule.terms) - _VAGUE, said.terms - rule.terms - _VAGUE
    missing = rule.terms - said.terms - _VAGUE
    if len(shared) > 1 and not missing:
        # "Run the tests" is a chore. "Before committing" or "never" makes it a rule.
        ruling = bool(said.occasion or said.unwanted) or not is_routine(shared)
        return ruling and len(beyond) <= len(shared) + 1
    telling = [term for term in shared if not is_routine([term])]
    if len(shared) > 2 and telling and len(shared) > len(missing):
        return len(beyond) <= len(shared)
    if len(telling) > 1 and len(shared) >= len(missing) and not beyond:
        return True
    return _names_a_tool(said, rule, len(beyond)) or _names_a_side(said, rule, len(beyond))


def _same_side(said: Claim, rule: Claim) -> bool:
    for one, other in ((said, rule), (rule, said)):
        if (one.wanted - one.unwanted) & (other.unwanted - other.wanted):
            return False
    return bool(said.wanted & rule.wanted or said.unwanted & rule.unwanted)


def _names_a_tool(said: Claim, rule: Claim, beyond: int) -> bool:
    """All that anyone says of "Install packages with pnpm" is "use pnpm" or "stop using npm"."""
    if len(rule.terms) > 8 or beyond > 2:
        return False
    banned = rule.unwanted & _TOOLS
    if banned & said.unwanted and len(rule.unwanted - said.terms) <= 2:
        return True
    chosen = said.wanted & rule.wanted & _TOOLS
    rivals = {tool for group in RIVALS if group & chosen for tool in group}
    particular = any(map(is_name, rule.wanted - chosen))  # A rule about one of its commands.
    return bool(chosen) and not particular and bool(rivals & said.unwanted or said.terms == chosen)


def _names_a_side(said: Claim, rule: Claim, beyond: int) -> bool:
    """The whole of what the rule forbids, or of what it wants in its place."""
    sides = [(said.unwanted, rule.unwanted - _VAGUE)]
    if rule.contrast:
        sides.append((said.wanted, rule.wanted - _VAGUE))
    return any(
        len(side) > 1
        and side <= mine
        and beyond <= len(side)
        and (not is_routine(side) or any(map(is_name, side)))
        for mine, side in sides
    )
