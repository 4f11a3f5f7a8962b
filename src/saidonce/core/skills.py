"""Skills, and the findings that call for refining one."""

import re
import secrets
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

Severity = Literal["low", "medium", "high"]

#: The source of a correction that the person typed while the skill was in use.
TYPED = "typed"

_NAME = re.compile(r"[^\W_](?:[\w:-]|\.(?=\w)){0,99}")


class SkillSignal(Struct, frozen=True, kw_only=True):
    id: str
    skill: str
    #: The review gate that found it, such as `rubric`.
    source: str
    severity: Severity
    evidence: str
    time: datetime
    increment: str = ""


def weight(severity: Severity) -> int:
    return get_args(Severity).index(severity)


def is_plain_name(name: str) -> bool:
    """Whether it is safe as a folder's name and as a word of a command."""
    return bool(_NAME.fullmatch(name))


def folder_name(skill: str) -> str:
    return skill.replace(":", "-")


def skill_key(skill: str) -> str:
    """The same for a skill's name and its folder's."""
    return folder_name(skill).casefold()


def specweave_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10).upper()}"
