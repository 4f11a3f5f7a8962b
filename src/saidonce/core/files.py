"""Replacing a file so that a crash leaves the old one or the new one."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write through any symlink, keeping the file's mode and owner."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".{real.name}.{secrets.token_hex(4)}.saidonce")
    try:
        draft.touch(mode=0o600 if private or real.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if real.exists():
            _copy_permissions(real, draft)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        status = original.stat()
        with suppress(PermissionError):  # Only root may give a file away.
            os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(original, draft)
