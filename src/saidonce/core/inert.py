"""What a project's settings may do before the user has trusted them.

The lists name what is harmless, so a new setting is inert until someone adds it here.
"""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

from saidonce.core.rules import MARKDOWN_SUFFIXES

_HARMLESS = {"commit", "include_headless", "scopes"}
_HARMLESS_IN_TARGET = {
    "preset",
    "layout",
    "schedule",
    "days",
    "sessions",
    "budget",
    "max_per_session",
}


def without_inert(table: dict[str, Any], checkout: Path) -> tuple[dict[str, Any], list[str]]:
    """The part of a valid settings table that takes effect, and the keys of the rest."""
    kept: dict[str, Any] = {}
    inert: list[str] = []
    for key, value in table.items():
        if key == "targets":
            kept[key] = _targets(value, checkout, inert)
        elif key in _HARMLESS or (key == "target" and _names_own_file(value, table, checkout)):
            kept[key] = value
        elif key == "automatic" and not any(value.values()):  # Switching things off is safe.
            kept[key] = value
        else:
            inert.append(key)
    return kept, inert


def _names_own_file(target: str, table: dict[str, Any], checkout: Path) -> bool:
    return _is_own_markdown(table.get("targets", {}).get(target, {}).get("file", target), checkout)


def _targets(targets: dict[str, Any], checkout: Path, inert: list[str]) -> dict[str, Any]:
    kept = {}
    for name, target in targets.items():
        if "file" in target and not _is_own_markdown(target["file"], checkout):
            inert.append(f"targets.{name}")
        else:
            kept[name] = _target(f"targets.{name}", target, checkout, inert)
    return kept


def _target(name: str, target: dict[str, Any], checkout: Path, inert: list[str]) -> dict[str, Any]:
    kept = {}
    for key, value in target.items():
        if key in ("evidence", "context"):
            kept[key] = [source for source in value if _reads_only_inside(source, checkout)]
        elif key in _HARMLESS_IN_TARGET or (key in ("file", "prompt") and _inside(value, checkout)):
            kept[key] = value
        if kept.get(key) != value:
            inert.append(f"{name}.{key}")
    return kept


def _reads_only_inside(source: dict[str, Any], checkout: Path) -> bool:
    if source["type"] == "files":
        return all(_inside(pattern, checkout) for pattern in source.get("paths", ()))
    return bool(source["type"] == "sessions")


def _is_own_markdown(name: str, checkout: Path) -> bool:
    return (
        _inside(name, checkout)
        and Path(os.path.realpath(checkout / name)).suffix.lower() in MARKDOWN_SUFFIXES
    )


def _inside(name: str, checkout: Path) -> bool:
    if name.startswith("~") or "\0" in name or PureWindowsPath(name).drive:
        return False
    real = Path(os.path.realpath(checkout / name))
    if not real.is_relative_to(checkout):
        return False
    return ".git" not in (part.lower() for part in real.relative_to(checkout).parts)
