"""Failures that a person can act on. Anything else that is raised is a bug."""


class SaidonceError(Exception):
    """The job could not be done. The message names the cause and, if there is one, the fix."""


class UsageError(SaidonceError):
    """The call itself was wrong."""


class SettingsError(SaidonceError):
    """A settings file cannot be read or holds a wrong value."""


class StoreError(SaidonceError):
    """The store cannot be opened or written."""


class EditRefused(SaidonceError):
    """A precise edit is impossible, so the file was left as it was."""


class SourceError(SaidonceError):
    """A configured source failed, which is not the same as being empty."""


class ModelError(SaidonceError):
    """A language model could not be called or gave no usable reply."""


class PromptTooLong(ModelError):
    """The model rejected the brief for its size; a smaller one may pass."""


def missing_extra(extra: str) -> SaidonceError:
    return SaidonceError(
        f"This needs the extra `{extra}`. In saidonce's clone: pip install '.[{extra}]'"
    )
