"""Shortening text before it is redacted: a secret is kept whole, to be recognised, or dropped."""

import re
import string

_TOKEN_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_BOUNDARY = re.compile(r"\n|[.!?] |。")
_KEY_START, _KEY_END = "-----BEGIN ", "-----END "


def start_of(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    kept = text[:limit].rstrip(_TOKEN_CHARACTERS)[: limit - 1]
    if (key := kept.rfind(_KEY_START)) > kept.rfind(_KEY_END):
        kept = kept[:key]
    return kept.rstrip() + "…"


def end_of(text: str, limit: int) -> str:
    """Starts at a line or a sentence if it can, since a value is known by the name before it."""
    if len(text) <= limit:
        return text
    start = len(text) - limit
    if text.rfind(_KEY_START, 0, start + len(_KEY_START)) > text.rfind(_KEY_END, 0, start):
        return "…" + text[start:].partition(_KEY_END)[2].partition("\n")[2].lstrip()
    if boundary := _BOUNDARY.search(text, start, len(text) - limit // 3):
        return "…" + text[boundary.end() :].lstrip()
    return "…" + text[start:].lstrip(_TOKEN_CHARACTERS)[1:].lstrip()
