"""What every way of calling a language model offers."""

from typing import Protocol

from msgspec import Struct

from saidonce.core.proposals import Usage


class Completion(Struct, frozen=True):
    text: str
    usage: Usage


class Model(Protocol):
    #: As the user wrote it, such as `claude-code:haiku`.
    name: str
    #: Who receives the brief.
    provider: str
    #: Who pays, in words.
    account: str

    def complete(self, brief: str) -> Completion:
        """ModelError on failure, and PromptTooLong if a smaller brief may pass."""

    def estimate(self, input_tokens: int, output_tokens: int) -> float | None:
        """In US dollars; None where the price is unknown or a plan pays."""
