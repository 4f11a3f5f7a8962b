"""Reading another tool's JSON file."""

import json
from pathlib import Path

from saidonce.core.errors import SettingsError

MAX_JSON_BYTES = 20_000_000


def read_json(path: Path, default: object) -> object:
    """`default` stands for a file that is missing or blank."""
    try:
        if path.stat().st_size > MAX_JSON_BYTES or not path.is_file():
            raise SettingsError(f"{path} is not a JSON file of at most 20 MB.")
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if text.strip() else default
    except (FileNotFoundError, NotADirectoryError):
        return default
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid JSON: {error}.") from None
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error
