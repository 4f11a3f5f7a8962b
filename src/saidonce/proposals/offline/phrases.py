"""The ways in which English opens, softens and explains an order."""

import re


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_AGENT = r"(?:you|we|(?:the )?(?:agent|ai|assistant)|claude(?: code)?|cursor(?: ai)?|codex|gemini)"
_DO_NOT = r"(?:don'?t|do not)"
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team|monorepo)"
_TOLD = (
    r"(?:(?:as|like) )?i(?:'ve| have)? (?:already |just )?"
    r"(?:told you|said|asked you|keep telling you)(?: (?:this|that|before|already|twice|again))*"
)
_FROM_NOW = (
    r"from (?:now|here) on(?:wards?)?|(?:going|moving) forward|next time(?! (?:i|we|you|it|the)\b)"
    r"|as a (?:general )?rule|for future reference"
)

FILLER = _pattern(
    r"(?:(?:no+|stop|wait|right|good|great|wrong|again|first|sorry|thanks|note|important)"
    r"\s*[,.:!—–-]+(?!\w)|(?:nope|nah|ok(?:ay)?|yes|yeah|yep|hey|oh|ah|hm+|ugh|well|actually|also"
    r"|and|but|so|please|pls|plz|just|btw|fyi|dude|seriously|i think"
    r"|no(?= (?:don'?t|do not|use|never|please|we|you)\b))\b[,.:!]*|[—–-]+ )\s*"
)
STANDING_LEAD = _pattern(
    rf"(?:{_FROM_NOW}|{_HERE}|in (?:the )?future|in general|for the (?:last|\w+(?:th|nd|rd)) time"
    r"|(?:remember|keep in mind)(?=[:,]| that| we| you| always| never)(?: that)?"
    r"|(?:new |general )?(?:rule|convention|reminder)(?=:)"
    r"|how many times (?:do|have|must) i[\w ]{0,30}(?=[:,]))\b[,:]?\s*"
)
STANDING_ELSEWHERE = _pattern(rf",? ?\b(?:{_FROM_NOW}|{_HERE}|ever again|in (?:the )?future$)\b")
HABITUAL = _pattern(
    r"(?:^|, |; |\band )(?:always|never)\b|\b(?:at all times|always$)"
    r"|\b(?:whenever|(?:every|each) time)(?: you| we|$)|\b(?:before|after) (?:every|each)\b"
    r"|\b(?:unless|only (?:when|if)) (?:i(?:'ve| have)? (?:explicitly |specifically )?"
    r"(?:say|ask|tell|approve|request|confirm)|(?:explicitly )?(?:asked|told|requested))"
    r"|\bwithout (?:asking|(?:my |explicit )+(?:permission|approval|ok))"
)
CONDITION = _pattern(
    r"((?:when(?:ever)?|before|after|if|(?:every|each|any) time|for|in) [^,]{3,70}?)"
    r"(?:, (?:then )?| (?=always |never |please |(?:we|you) (?:should|must|want to) ))"
)
CLAUSE_BREAK = _pattern(r"[,;:]\s+|\s[—–-]+\s|—|\.{2,}\s*|\s(?=so )")
#: An order for the task, with a standing one tacked on.
TASK_BEFORE_RULE = _pattern(
    r"((?:(?!always|never|not\b|n't|\bif\b|\bwhen|should|must).)*?),? (?:and|but) "
    r"(?=always |never )"
)
#: What follows a condition, or somebody else's words or duties, is no order by itself.
GOVERNS_THE_REST = _pattern(r"[^,;:]*(?:\b(?:if|when|says?|should|could|would|might)\b|[\"“(])")
AFTERTHOUGHT = _pattern(
    r"(?:[,;]|\s[—–-]+|—|\.{2,})\s*(?:and |but |so |as |like )?(?:i|it|that|this|they|there|you"
    r"|we(?! (?:use|prefer))|how|what|why|ok|okay|right|thanks|thank|otherwise|remember|understood"
    r"|got it|can|could)\b.*"
    r"|,? \b(?:because|since|so(?! far|$| much| many| on\b)|as i|like i)\b.*"
)
POLITENESS = _pattern(r",? \b(?:please|pls|plz|thanks|thank you|for me|ffs|lol|damn|fucking)\b")
#: "Add to CLAUDE.md that…": what follows is a rule in the person's own judgement.
RULE_REQUEST = _pattern(
    r"\b(?:add|put|note|write|update|save)\b[^.]{0,40}(?:\b(?:claude|agents|gemini)\.md`?|\ba rule"
    r"|\byour (?:memory|rules|instructions))(?: file)?(?::| that| saying| to(?= always| never)) "
)
#: Shaped like a question, meant as an order.
REQUEST = _pattern(r"(?:\w+,? )?(?:(?:can|could|would|will) you|how many times)")

#: Other ways to give an order, each with its imperative and whether it states a standing one.
FORMS = tuple(
    (_pattern(source), imperative, standing)
    for source, imperative, standing in (
        (rf"(?:{_DO_NOT}|never,?) ever |i never want you to ", "never ", True),
        (rf"(?:{_DO_NOT} forget|remember|(?:make|be) sure) to ", "", False),
        (r"(?:make|be) sure (?:that )?(?:you|we) ", "", False),
        (rf"(?:{_DO_NOT}|no need to|let'?s not|it'?s better not to) ", "do not ", False),
        (rf"{_TOLD}[,:]? (?:not to|to not) ", "do not ", False),
        (rf"{_TOLD}[,:]? (?:to )?", "", False),
        (r"(?:can|could|would|will) (?:you|we) (?:please )?not ", "do not ", False),
        (r"(?:can|could|would|will) (?:you|we) |let'?s ", "", False),
        (rf"{_AGENT} (?:should|must|may|can|are to) (?=always|never|only)", "", False),
        (rf"{_AGENT} (?:shouldn'?t|mustn'?t|(?:should|must) not) ", "do not ", False),
        (r"you(?:'re| are) not (?:allowed|supposed) to ", "never ", True),
        (rf"{_AGENT} always (?:needs?|ha(?:ve|s)) to ", "always ", True),
        (rf"{_AGENT} (?:should|must|needs? to|ha(?:ve|s) to|ought to) ", "", False),
        (r"you (?:forgot to|didn'?t|did not|keep forgetting to) (?=run|add|update|use)", "", False),
        (
            r"i(?:'d| would)? (?:want|need|like|prefer|expect) (?:for |that )?you (?:to )?",
            "",
            False,
        ),
        (rf"i {_DO_NOT} (?:ever )?want (?:you (?:to )?|to (?=use|rely))", "do not ", False),
        (r"i(?:'d| would)? (?:like|want) to (?=(?:see|review|approve) your)", "let me ", False),
        (
            r"(?:i|we) (?:always |generally |usually )?prefer (?!to |that |if |it |not )",
            "prefer ",
            True,
        ),
        (r"we (?=(?:always|never) (?!get|see|have|end|do|go|start|show|return|call))", "", True),
        (rf"we {_DO_NOT} (?=use |commit |push |mock |allow |edit )", "do not ", False),
        (r"(?:this|our) (?:repo|repository|project|codebase|team) (?:only )?uses ", "use ", True),
        (r"we (?=(?:only )?use |squash\b|rebase\b|indent )", "", False),
        (r"we want to (?=run |use |keep )", "", False),
        (r"we(?:'re| are) using ", "use ", False),
        (r"no more (?=\w+s\b)", "avoid ", False),
    )
)
#: It reminds the agent of a custom, or of something said before.
REMINDS = _pattern(
    rf"\b(?:{_TOLD}|we (?:{_DO_NOT} |only )?(?:use|squash|rebase|commit|push|mock))\b"
)
STOP_DOING = _pattern(r"(?:stop|quit|(?:do not|never) keep) ([a-z-]+ing)\b")
BARE_BAN = _pattern(
    r"no (?!need|worries|problems|thanks|changes|errors|this|its|is|tests|commits|questions)"
    r"(?:[\w-]+ )??[\w-]+s(?: in\b|(?: please)?$)"
)
BARE_CHOICE = _pattern(r"(?:it'?s )?`?([\w-]+)`?(?: here)?,? not `?([\w-]+)`?$")
ADVERBS = _pattern(r"(?:(?:always|only|do not|never|avoid|just|ever|also|first|\w{4,}ly) )*")
#: "Build fails", "test is red": a noun that could have been a verb.
STATEMENT = _pattern(
    r"[\w-]+:|[\w-]+ (?:(?:you|we|i)\b|(?:and|or) (?:other|the|its|all)\b)"
    r"|[\w-]+ (?:(?!(?:the|an?|sure|that|me|if|when|what|which) )[\w./-]+ ){0,2}"
    r"(?:is|are|was|were|has|have|isn't|doesn't|does|didn't|don't|should|must|will|can|can't|still"
    r"|fail(?:s|ed)|works|looks|seems|passe[sd]|broke)\b"
)
#: A duty laid on a whole class of things: "commit messages should always be…", "all code must…".
DUTY = _pattern(
    r"(?:(?!the |it |a |i |there |they )(?:[\w`./-]+ ){1,4}(?:must|should) (?:always|never)"
    r"|(?:all|every) (?:[\w-]+ ){1,3}must) \w"
)
FACT_TO_REMEMBER = _pattern(
    r"(?:please )?remember(?::|,| that) (?:that )?((?!i |you |we |it )(?:\S+ ){1,4}"
    r"(?:is|are|lives?|go(?:es)?|belongs?|runs?|needs?|requires?|must|uses?) .*)"
)

#: Corrections that are nearly always said sideways, each with the order that it gives.
IDIOMS = tuple(
    (_pattern(source), order)
    for source, order in (
        (
            rf"(?:^|, |please |and ){_DO_NOT} (?:write|change) (?:any |the )?code"
            r"(?: or [\w ]{3,25})?(?: just)?(?: yet)?(?:$|[,;])",
            "do not write code until I ask for it",
        ),
        (
            rf"(?:^|, |please |and ){_DO_NOT} (?:commit|push)(?: anything)?(?: yet$| until i)",
            "do not commit or push until I ask for it",
        ),
        (
            r"^(?:[\w' ]{1,20}[,.] )?(?:please )?(?:be (?:more )?(?:concise|brief)|be less verbose"
            r"|(?:shorter|short) (?:answers|replies|responses)"
            r"|(?:that's |way )*too (?:wordy|verbose)"
            r"|your? (?:answers?|repl\w+|responses?) (?:is|are) (?:way )?too \w+)(?:$|,| please)",
            "keep your answers short",
        ),
        (
            r"^(?:(?!n't|not\b|\bno\b).){0,60}\b(?:run|test|verify|check) (?:it|them|this|that)"
            r"(?: out)? yourself\b",
            "run and check things yourself instead of asking me",
        ),
    )
)
