"""Finding the order in an English sentence, and wording it as a rule."""

import re
from functools import cache

from msgspec import Struct

from saidonce.core.vocabulary import RIVALS, VERBS, term_for


class Order(Struct, frozen=True):
    #: An imperative, not yet capitalised.
    text: str
    #: The person said that it holds from now on.
    standing: bool


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_AGENT = r"(?:you|(?:the )?(?:agent|ai|assistant)|claude(?: code)?|cursor(?: ai)?|codex|gemini)"
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team|monorepo)"
_TOLD = (
    r"(?:(?:as|like) )?i(?:'ve| have)? (?:already |just )?(?:told you|said|asked you|keep telling you)"
    r"(?: (?:this|that|before|already|twice|again))*"
)
_FROM_NOW = (
    r"from (?:now|here) on(?:wards?)?|(?:going|moving) forward|in (?:the )?future|next time"
    r"|as a (?:general )?rule|for future reference"
)
_FILLER = _pattern(
    r"(?:(?:no+|stop|wait|right|good|great|wrong|again|first|sorry|thanks|note|important)\s*[,.:!—–-]+"
    r"|(?:nope|nah|ok(?:ay)?|yes|yeah|yep|hey|oh|ah|hm+|ugh|well|actually|also|and|but|so|please|pls"
    r"|plz|just|btw|fyi|dude|seriously|i think|no(?= (?:don't|do not|use|never|please|we|you)\b))\b"
    r"[,.:!]*|[*_]{2}|[—–-]+ )\s*"
)
_STANDING_LEAD = _pattern(
    rf"(?:{_FROM_NOW}|{_HERE}|(?:remember|keep in mind)(?=[:,]| that| we| you| always| never)(?: that)?"
    rf"|(?:new |general )?(?:rule|convention|reminder)(?=:)|in general|for the \w+ time"
    rf"|how many times (?:do|have|must) i[\w ]{{0,30}}(?=[:,]))\b[,:]?\s*"
)
# "Make this possible in the future" speaks of the product's future.
_STANDING_ANYWHERE = _pattern(
    rf",? ?\b(?:(?:{_FROM_NOW})(?<!future)|{_HERE}|ever again|in (?:the )?future$)\b"
)
_HABITUAL = _pattern(
    r"(?:^|, |; |\band )(?:always|never)\b|\b(?:whenever|(?:every|each) time|at all times|always$)\b"
    r"|\b(?:unless|until|only (?:when|if)) (?:i(?:'ve| have)? (?:explicitly |specifically )?"
    r"(?:say|ask|tell|approve|request|confirm)|(?:explicitly )?(?:asked|told|requested))"
    r"|\bwithout (?:asking|(?:my |explicit )+(?:permission|approval|ok))|\b(?:before|after) (?:every|each)\b"
)
_CONDITION = _pattern(
    r"((?:when(?:ever)?|before|after|if|(?:every|each|any) time|for|in) [^,]{3,70}?)"
    r"(?:, (?:then )?| (?=always |never |please ))"
)
_CLAUSE_BREAK = _pattern(r"[,;:]\s+|\s[—–-]+\s|—|\.{2,}\s*|\s(?=(?:so|but) |and (?:always|never) )")
_AFTERTHOUGHT = _pattern(
    r"(?:[,;]|\s[—–-]+|—|\.{2,})\s*(?:and |but |so |as |like )?(?:i|it|that|this|they|there|you"
    r"|we(?! (?:use|prefer))|how|what|why|ok|okay|right|thanks|thank|otherwise|remember|understood"
    r"|got it|can|could)\b.*|,? \b(?:because|since|cause|so that|so (?:i|we|you|it)|as i|like i)\b.*"
)
_POLITENESS = _pattern(r",? \b(?:please|pls|plz|thanks|thank you|for me|ffs|lol|damn|fucking)\b")
_NEGATIVE = r"(?:do not|never|avoid)"

#: Other ways to give an order, each with its imperative and whether it states a standing one.
_FORMS = tuple(
    (_pattern(source), imperative, standing)
    for source, imperative, standing in (
        (r"(?:don'?t|do not) ever ", "never ", True),
        (r"never,? ever ", "never ", True),
        (r"(?:(?:don'?t|do not) forget|remember|(?:make|be) sure) to ", "", False),
        (r"(?:make|be) sure (?:that )?(?:you|we) ", "", False),
        (r"(?:don'?t|do not|no need to|let'?s not) ", "do not ", False),
        (rf"{_TOLD}[,:]? (?:not to|to not) ", "do not ", True),
        (rf"{_TOLD}[,:]? (?:to )?", "", True),
        (r"(?:can|could|would|will) (?:you|we) (?:please )?not ", "do not ", False),
        (r"(?:can|could|would|will) (?:you|we) |let'?s ", "", False),
        (rf"(?:{_AGENT}|we) (?:should|must|may|can|are to) (?=always|never|only)", "", False),
        (rf"(?:{_AGENT}|we) (?:shouldn'?t|mustn'?t|(?:should|must) not) ", "do not ", False),
        (r"you(?:'re| are) not (?:allowed|supposed) to ", "never ", True),
        (rf"(?:{_AGENT}|we) always (?:needs?|ha(?:ve|s)) to ", "always ", True),
        (rf"(?:{_AGENT}|we) (?:should|must|needs? to|ha(?:ve|s) to|ought to) ", "", False),
        (
            r"you (?:forgot to|didn'?t|did not|failed to|keep forgetting to) (?=run|add|update|use)",
            "",
            False,
        ),
        (
            r"i(?:'d| would)? (?:want|need|like|prefer|expect) (?:for |that )?you (?:to )?",
            "",
            False,
        ),
        (r"i (?:don'?t|do not) (?:ever )?want you (?:to )?", "do not ", False),
        (r"i never want you to ", "never ", True),
        (
            r"i(?:'d| would)? (?:like|want) to (?=(?:see|review|approve) (?:your|the plan))",
            "let me ",
            False,
        ),
        (
            r"(?:i|we) (?:always |generally |usually )?prefer (?!to |that |if |it |not )",
            "prefer ",
            True,
        ),
        (r"we (?=(?:always|never) )", "", True),
        (r"we (?:don'?t|do not) (?=use |commit |push |mock |allow |edit )", "do not ", True),
        (
            r"(?:this|our|the) (?:repo|repository|project|codebase|team) (?:only )?uses ",
            "use ",
            True,
        ),
        (r"we (?=(?:only )?use |squash |rebase |indent )", "", True),
        (r"we(?:'re| are) using ", "use ", False),
        (r"no more (?=\w+s\b)", "avoid ", True),
    )
)
_STOP_DOING = _pattern(r"(?:stop|quit|(?:do not|never) keep) ([a-z-]+ing)\b")
_BARE_BAN = _pattern(
    r"no (?!need|worries|problems?|thanks|changes|errors|this|its|is)(?:[\w-]+ ){0,2}?[\w-]+s(?: in\b|$)"
)
_BARE_CHOICE = _pattern(r"(?:it'?s )?`?([\w-]+)`?(?: here)?,? not `?([\w-]+)`?$")
_ADVERBS = _pattern(rf"(?:(?:always|only|{_NEGATIVE}|just|ever|automatically|also|first|\w+ly) )*")
# "Build fails", "test is red": a noun that could have been a verb.
_STATEMENT = _pattern(
    r"[\w-]+:|[\w-]+ (?:(?!the |a |an |sure |that |me )[\w./-]+ )?(?:is|are|was|were|has|have|isn't|doesn't|does|didn't"
    r"|don't|should|will|can|can't|still|fail(?:s|ed)|works|looks|seems|passe[sd]|broke)\b|do (?:you|we|i)\b"
)


def order_in(sentence: str) -> Order | None:
    """The first order, without the complaint before it or the reason after it."""
    plain = sentence.replace("’", "'").replace("**", "")
    if plain.endswith("?") and not re.match(r"(?i)(?:\w+,? )?(?:can|could|would|will) you", plain):
        return None
    plain = re.sub(r"(?<=[^\s.])\.+$|\s*[!?]+$", "", plain)
    if plain.isupper():
        plain = plain.lower()
    starts = [0, *(pause.end() for pause in _CLAUSE_BREAK.finditer(plain))]
    for start in starts[:4]:
        if order := _order_at(plain[start:]):
            return order
        if _governs_the_rest(plain[start:]):
            return None
    return None


def _governs_the_rest(clause: str) -> bool:
    """What follows a condition, or somebody else's words or duties, is no order by itself."""
    return bool(
        re.match(r"(?i)[^,;:]*(?:\b(?:if|when|says?|should|could|would|might)\b|[\"“(])", clause)
    )


def _order_at(text: str) -> Order | None:
    text, standing = _without_lead_in(text)
    condition = ""
    if found := _CONDITION.match(text):
        condition = f"{found[1]}, "
        text, _ = _without_lead_in(text[found.end() :])
    text, stated = _imperative(text)
    if not text:
        return None
    text, marks = _STANDING_ANYWHERE.subn("", _AFTERTHOUGHT.sub("", text))
    text = condition + _tidied(text)
    return Order(text, standing or stated or bool(marks or _HABITUAL.search(text)))


def _without_lead_in(text: str) -> tuple[str, bool]:
    standing = False
    while found := _FILLER.match(text) or _STANDING_LEAD.match(text):
        standing |= found.re is _STANDING_LEAD
        text = text[found.end() :]
    return text, standing


def _imperative(text: str) -> tuple[str, bool]:
    standing = False
    for pattern, imperative, states in _FORMS:
        if found := pattern.match(text):
            text = imperative + _without_lead_in(text[found.end() :])[0]
            standing |= states
    if (found := _STOP_DOING.match(text)) and (verb := _verbs().get(found[1].lower())):
        return f"do not {verb}{text[found.end() :]}", standing
    if _BARE_BAN.match(text):
        return f"avoid {text[3:]}", standing
    if (found := _BARE_CHOICE.match(text)) and any(
        set(map(term_for, found.groups())) <= g for g in RIVALS
    ):
        return f"use {found[1]}, not {found[2]}", standing
    return (text if _is_imperative(text) else ""), standing


def _is_imperative(text: str) -> bool:
    rest = _ADVERBS.sub("", text, count=1)
    verb = rest.partition(" ")[0].lower().rstrip(",")
    if re.match(r"(?i)(?:do not|avoid) \w", text):
        return verb not in (
            "worry",
            "know",
            "think",
            "see",
            "understand",
            "care",
            "want",
            "need",
            "like",
            "have",
            "get",
            "we",
            "you",
            "they",
            "those",
            "mind",
        )
    if re.match(r"(?i)(?:always|never) ", text):
        return verb in VERBS or verb in ("git", "cd", "rm") or rest.startswith("`")
    return (
        verb in VERBS or rest.lower().startswith(("reply ", "apply "))
    ) and not _STATEMENT.match(rest)


def _tidied(text: str) -> str:
    text = re.sub(r"(?i)^((?:never|do not) \w+), (?!.*\bor\b)(?=(\w+) )", _joined_verbs, text)
    text = _POLITENESS.sub("", text)
    text = re.sub(
        r"(?i)(?<=[,;]) we (?=use|prefer)| here(?=,|$| not| instead)| again$",
        lambda m: " " if "we" in m[0].lower() else "",
        text,
    )
    text = re.sub(r"\b(?:NEVER|ALWAYS|NOT|ONLY|DO|ANY|ALL)\b", lambda word: word[0].lower(), text)
    return text.strip(" ,;")


def _joined_verbs(found: re.Match[str]) -> str:
    return f"{found[1]} or " if found[2] in VERBS - {"use"} else found[0]


@cache
def _verbs() -> dict[str, str]:
    """Each verb by its -ing forms."""
    return {
        f"{stem}ing": verb
        for verb in sorted(VERBS)
        for stem in (verb, verb.removesuffix("e"), verb + verb[-1])
    }
