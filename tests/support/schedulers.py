"""Stand-ins for the schedulers' programs, which keep what they are given in a scratch folder."""

import os
import sys

_PROGRAM = """\
import pathlib, sys
folder, name = pathlib.Path(__file__).parent, pathlib.Path(__file__).name
held, refusal, words = folder / f"{name}.held", folder / "refusal", sys.argv[1:]
if refusal.exists():
    sys.exit(refusal.read_text())
if words == ["-"]:
    held.write_bytes(sys.stdin.buffer.read())
elif words == ["-l"]:
    sys.stdout.buffer.write(held.read_bytes()) if held.exists() else sys.exit("no crontab for you")
elif "/Create" in words:
    held.write_bytes(pathlib.Path(words[words.index("/XML") + 1]).read_bytes())
elif "bootstrap" in words:
    sys.exit("Bootstrap failed: 5") if held.exists() else held.write_text(words[-1])
elif "enable" in words:
    held.write_text(words[-1])
elif {"disable", "bootout", "/Delete"} & set(words):
    held.unlink()
elif {"is-active", "print", "/Query"} & set(words):
    sys.exit(not held.exists())
elif words != ["--user", "daemon-reload"]:
    sys.exit(f"unexpected: {words}")
"""


def stand_in(folder, monkeypatch, *programs):
    folder.mkdir(exist_ok=True)
    for name in programs:
        (folder / name).write_text(f"#!{sys.executable} -S\n{_PROGRAM}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder
