"""The rules files that pi loads: one from each folder."""

from pathlib import Path

from saidonce.agents.loading import COMMON_FILE, Exists, RulesFiles, first_of, from_filesystem_root
from saidonce.agents.pi.folders import config_folder

_NAMES = ("AGENTS.override.md", COMMON_FILE, "CLAUDE.md")


def rules_files(folder: Path, exists: Exists) -> RulesFiles:
    folders = from_filesystem_root(folder)
    home = config_folder()
    return RulesFiles(
        title="pi",
        loaded=[file for above in folders for file in first_of(above, _NAMES, exists)],
        global_file=next(iter(first_of(home, _NAMES, exists)), home / COMMON_FILE),
    )
