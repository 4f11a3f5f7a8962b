"""Invented files of the tools that saidonce replaces, and a stand-in for a Mubit endpoint."""

import json
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "q7Zx" * 3 + "Lm29Kd81Vb55"
LEAK = f"API_TOKEN={SECRET}"

SELF_MODEL = """\
# Self-Model

Last updated: 2026-02-11

Notes on how I work.

## Known Tendencies

### Wide refactors
**What I do:** Rename things far from
the task at hand
**Trigger:** Bug fixes
**Correction:** Keep a fix to the files that
it needs
**Confidence:** 0.8
**Evidence:** Three reverted commits

### Long preambles
**DEPRECATED** — no longer observed as of 2026-02-11.
**What I do:** Restate the task first
**Confidence:** 0.6

### Stale docs
**What I do:** Leave the changelog behind
**Confidence:** 0.5
"""

SKILL = """\
---
name: sw:pm
description: >
  Writes a spec from a feature request.
  - Use when an increment starts.
allowed-tools:
  - Read
  - Write
---

# Product manager

Turn a request into `spec.md`.

## Steps

1. Read the request and the open increments.
2. Write each story with its criteria.
3. List what is out of scope.

```markdown
## Checks before finishing
- US-001: <title>
```

| field | required |
|---|---|
| owner | yes |

## Tone

- Write for a reader who has not seen the request.
"""


def write(path, content):
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    path.write_bytes(text.encode())
    return path


def as_windows_saves(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))


def files_in(*folders):
    return {file: file.read_bytes() for f in folders for file in f.rglob("*") if file.is_file()}


def pi_run(target, day=3, **more):
    return {
        "timestamp": f"2026-02-{day:02}T06:00:01.500Z",
        "targetPath": str(target),
        "sessionsAnalyzed": 6,
        "correctionsFound": 3,
        "editsApplied": 1,
        "summary": f"Run of day {day}.",
        "edits": [{"type": "add", "section": "Git", "reason": "Pushed to main twice"}],
    } | more


def memesis_database(home, content=SELF_MODEL):
    """Returns the open connection: until it is closed, the rows are in the write-ahead log."""
    (home / ".claude/memory").mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(home / ".claude/memory/index.db")
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        database.execute("CREATE TABLE memories (id TEXT PRIMARY KEY, stage, title, content)")
        database.executemany(
            "INSERT INTO memories VALUES (?, ?, 'Self-Model', ?)",
            [("a", "instinctive", content), ("b", "consolidated", "Another memory")],
        )
    return closing(database)


def skill_memory(title, *bullets):
    comment = "<!-- Project-specific learnings for this skill -->"
    return f"# {title} Memory\n\n{comment}\n\n## Learnings\n\n" + "".join(
        f"- {b}\n" for b in bullets
    )


def queued(project, message, day=3):
    time = f"2026-02-{day:02}T10:00:00Z"
    return {"type": "auto", "message": message, "timestamp": time, "project": str(project)}


def signal_row(skill, severity="medium", day=1, *, source="rubric", increment="0001", evidence=""):
    return {
        "type": "refinement",
        "id": f"sig_{skill}_{day}_{source}_{increment}",
        "source": source,
        "targetSkill": skill,
        "severity": severity,
        "incrementId": increment,
        "evidence": evidence or "A story had no acceptance test",
        "detectedAt": f"2026-02-{day:02}T09:15:00.000Z",
        "consumedBy": None,
    }


def write_signals(project, *rows):
    document = {"schemaVersion": 2, "signals": rows}
    return write(project / ".specweave/state/skill-signals.json", document)


@contextmanager
def mubit_endpoint(*pages, status=200, headers=()):
    """Answers with each page in turn, by its cursor. Yields its URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            page = pages[int(body.get("cursor", 0))]
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((page if isinstance(page, str) else json.dumps(page)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
