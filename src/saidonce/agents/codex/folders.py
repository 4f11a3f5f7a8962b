"""Where Codex keeps its files."""

import os
from pathlib import Path


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
