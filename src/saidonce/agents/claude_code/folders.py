"""Where Claude Code keeps its files."""

import os
from pathlib import Path


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
