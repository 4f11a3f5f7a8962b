"""What a rule is about: a way of working, which may last, or the product being built."""

import re
from collections.abc import Sequence
from functools import cache

from saidonce.core.similarity import key_terms
from saidonce.core.vocabulary import term_for

#: For each category, the headings that stand for it, and the words of its rules.
_CATEGORIES = {
    "Security": (
        "security|secret|safety|privacy",
        "secret credential password .env pii sudo production",
    ),
    "Git": (
        r"\bgit\b|commit|version control|pull request|branch",
        "git gh commit push rebase squash amend branch pr stash merge worktree co-authored main",
    ),
    "Testing": (
        r"\btest|quality|verif",
        "test pytest unittest jest vitest mocha playwright cypress mock fixture coverage tdd"
        " e2e ci",
    ),
    "Tooling": (
        "tool|command|build|depend|package|environment|setup",
        "npm pnpm yarn bun npx bunx pip uv poetry conda pipenv cargo docker podman makefile gradle"
        " maven dependency lockfile venv virtualenv lint ruff eslint biome prettier mypy tsc"
        " typecheck formatter grep rg sed terminal shell bash powershell install python3 mise",
    ),
    "Code style": (
        "style|convention|standard|coding|format",
        "comment docstring indent tab semicolon quote naming camelcase snake_case annotation hint"
        " import export const var exception console.log print logger logging hardcode hard-code"
        " abstraction helper wrapper fallback compatibility pathlib f-string async cast typescript"
        " variable function axios lodash type",
    ),
    "Documentation": (r"\bdoc", "doc readme changelog markdown"),
    "Communication": (
        "communicat|respon|tone|interaction",
        "answer explain explanation summary summarize summarise apologise apologize emoji dash"
        " english spanish french german portuguese japanese chinese korean russian spelling jargon"
        " verbose preamble question bullet",
    ),
    "Workflow": (
        "workflow|process|working",
        "ask plan approach proposal go-ahead migration generated vendor deploy refactor guess"
        " assume scope version yourself dev",
    ),
}
_GENERAL_HEADING = re.compile(
    r"(?i)^(?:general |project |agent )?(?:rules|guidelines|conventions)$"
)
_PRODUCT = re.compile(
    r"(?i)\b(?:buttons?|pages?|screens?|modals?|dialogs?|dropdowns?|menus?|icons?|sidebar|navbar"
    r"|tooltips?|popups?|banner|spinner|checkbox\w*|click\w*|hover\w*|scroll\w*|display\w*|render\w*"
    r"|visible|panels?|footer|the users?|customers?|players?|toast|\d+ ?px|toggle|avatar)\b"
)
_COMMAND = re.compile(
    r"\b[Rr]un(?:ning)? `|\b(?:[Rr]un|[Uu]se) `?(?:make|just|go|\./\S+) \w|\s--\w"
)


def is_practice(rule: str) -> bool:
    """Whether it speaks of how to work, in words that mean the same in any project."""
    return bool(_category(rule))


def is_about_product(rule: str) -> bool:
    return bool(_PRODUCT.search(rule))


def names_command(rule: str) -> bool:
    return bool(_COMMAND.search(rule))


def section_for(rule: str, sections: Sequence[str]) -> str:
    category = _category(rule) or "Workflow"
    fitting = [name for name in sections if re.search(_CATEGORIES[category][0], name, re.I)]
    general = [name for name in sections if _GENERAL_HEADING.match(name)]
    return min(fitting or general or [category], key=len)


def _category(rule: str) -> str:
    if re.search(r"(?i)\b(?:env(?:ironment)? files?|api keys?)\b", rule):
        return "Security"
    terms = key_terms(rule)
    # What a rule orders says more than when it applies: "run the tests before committing".
    ordered = key_terms(re.split(r"(?<=\w) (?:before|after|when|until) ", rule)[0])
    scores = {
        name: len(words & terms) + len(words & ordered) for name, words in _category_terms().items()
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 2 and names_command(rule):
        return "Tooling"
    return best if scores[best] else ""


@cache
def _category_terms() -> dict[str, frozenset[str]]:
    return {
        name: frozenset(map(term_for, words.split())) for name, (_, words) in _CATEGORIES.items()
    }
