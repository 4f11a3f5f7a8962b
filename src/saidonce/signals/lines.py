"""Another program's text as one line that is fit to store or show."""

from saidonce.core.text import one_line
from saidonce.signals.redaction import redact


def redacted_line(text: str) -> str:
    return redact(one_line(redact(text)))  # Removing a hidden character may join up a secret.
