"""Correct your coding agent once."""

__version__ = "0.1.0"
