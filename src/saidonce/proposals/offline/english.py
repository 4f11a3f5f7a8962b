"""Finding the order in an English sentence, and wording it as a rule."""

import re
from functools import cache

from msgspec import Struct

from saidonce.core.vocabulary import RIVALS, VERBS, term_for, words_of
from saidonce.proposals.offline import phrases
from saidonce.proposals.offline.topics import is_practice

#: After "don't", these tell of the speaker or reassure; they forbid nothing.
_NOT_ACTS = words_of(
    "worry know think see understand care want need like have get we you they mind"
)
_TIDYINGS = tuple(
    (re.compile(pattern), tidy)
    for pattern, tidy in (
        (r"(?i)(?<=[,;]) we(?= use| prefer)| here(?=,|$| not| instead)| (?:again|too)$", ""),
        (r"(?i)^(use [^\s,]+) not ", r"\1, not "),
        (r"(?<!`)\bgit add (?:\.|-A)(?![\w/`])", r"`\g<0>`"),
    )
)


class Order(Struct, frozen=True):
    #: An imperative, not yet capitalised.
    text: str
    #: The person said that it holds from now on.
    standing: bool


def order_in(sentence: str) -> Order | None:
    """The first order, without the complaint before it or the reason after it."""
    plain = sentence.replace("’", "'").replace("**", "")
    if plain.endswith("?") and not phrases.REQUEST.match(plain):
        return None
    plain = re.sub(r"(?<=[^\s.])\.+$|\s*[!?]+$", "", plain)
    if plain.isupper():
        plain = plain.lower()
    if (request := phrases.RULE_REQUEST.search(plain)) and (
        rule := _order_at(plain[request.end() :])
    ):
        return Order(rule.text, True)
    if task := phrases.TASK_BEFORE_RULE.match(plain):
        # In "it is set but never read", the second half has the first one's subject.
        return _first_order(plain[task.end() :]) if _first_order(task[1]) else None
    order = _first_order(plain)
    if order and order.standing:
        return order
    if fact := phrases.FACT_TO_REMEMBER.match(plain):
        return Order(f"remember that {_tidied(fact[1])}", True)
    for pattern, idiom in phrases.IDIOMS:
        if pattern.search(plain) or (order and pattern.search(order.text)):
            return Order(idiom, False)
    return order


def _first_order(sentence: str) -> Order | None:
    starts = [0, *(pause.end() for pause in phrases.CLAUSE_BREAK.finditer(sentence))]
    for start in starts[:4]:
        if order := _order_at(sentence[start:]):
            return order
        if phrases.GOVERNS_THE_REST.match(sentence, start):
            break
    return None


def _order_at(clause: str) -> Order | None:
    text, standing = _without_lead_in(clause)
    condition = ""
    if found := phrases.CONDITION.match(text):
        condition = f"{found[1]}, "
        text, _ = _without_lead_in(text[found.end() :])
    if standing:
        text = re.sub(r"(?i)^we (?!need|ha|should|must|ought|are|can|prefer)", "", text)
    text, stated = _imperative(text)
    if not text:
        return None
    text, marks = phrases.STANDING_ELSEWHERE.subn("", text)
    text = condition + _tidied(text)
    return Order(text, standing or stated or bool(marks or phrases.HABITUAL.search(text)))


def _without_lead_in(text: str) -> tuple[str, bool]:
    standing = False
    while found := phrases.FILLER.match(text) or phrases.STANDING_LEAD.match(text):
        standing |= found.re is phrases.STANDING_LEAD
        text = text[found.end() :]
    return text, standing


def _imperative(text: str) -> tuple[str, bool]:
    """The clause as an order, empty if it is none, and whether its form makes it a standing one."""
    standing = False
    for pattern, imperative, states in phrases.FORMS:
        if found := pattern.match(text):
            text = imperative + _without_lead_in(text[found.end() :])[0]
            standing |= states
    if (found := phrases.STOP_DOING.match(text)) and (verb := _verbs().get(found[1].lower())):
        return f"do not {verb}{text[found.end() :]}", standing
    if phrases.BARE_BAN.match(text):
        return f"avoid {text[3:]}", standing
    if (found := phrases.BARE_CHOICE.match(text)) and _are_rivals(found[1], found[2]):
        return f"use {found[1]}, not {found[2]}", standing
    if (found := phrases.DUTY.match(text)) and (
        " code " in f" {found[0]}" or is_practice(found[0])
    ):
        return text, True
    return (text if _is_imperative(text) else ""), standing


def _are_rivals(*words: str) -> bool:
    return any({term_for(word.lower()) for word in words} <= group for group in RIVALS)


def _is_imperative(text: str) -> bool:
    rest = phrases.ADVERBS.sub("", text, count=1)
    verb = rest.partition(" ")[0].lower().rstrip(",")
    if re.match(r"(?i)(?:do not|avoid) \S", text):
        return verb not in _NOT_ACTS
    if re.match(r"(?i)(?:always|never) ", text):
        return verb in VERBS or verb in ("git", "cd", "rm") or rest.startswith("`")
    return verb in VERBS and not phrases.STATEMENT.match(rest)


def _tidied(text: str) -> str:
    text = phrases.POLITENESS.sub("", phrases.AFTERTHOUGHT.sub("", text))
    text = re.sub(r"(?i)^((?:never|do not) \w+), (?!.*\bor\b)(?=(\w+) )", _joined_verbs, text)
    text = re.sub(r"\b(?:NEVER|ALWAYS|NOT|ONLY|DO|ANY)\b(?![^`]*`$)", lambda w: w[0].lower(), text)
    text = re.sub(r"(?i)^((?:never|do not) \S+ [^,;]+), (?!.*\bor\b)(?=(\w+) )", _set_apart, text)
    for pattern, tidy in _TIDYINGS:
        text = pattern.sub(tidy, text)
    return text.strip(" ,;")


def _joined_verbs(found: re.Match[str]) -> str:
    return f"{found[1]} or " if found[2] in VERBS - {"use"} else found[0]


def _set_apart(found: re.Match[str]) -> str:
    """After a comma, what to do instead would read as one more thing not to do."""
    return f"{found[1]}; " if found[2] in VERBS else found[0]


@cache
def _verbs() -> dict[str, str]:
    """Each verb by its -ing forms."""
    return {
        f"{stem}ing": verb
        for verb in sorted(VERBS)
        for stem in (verb, verb.removesuffix("e"), verb + verb[-1])
    }
