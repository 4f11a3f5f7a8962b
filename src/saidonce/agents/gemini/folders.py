"""Where Gemini CLI keeps its files."""

import os
from pathlib import Path


def config_folder() -> Path:
    """Its variable replaces the home folder, not `.gemini` itself."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser().absolute() / ".gemini"
