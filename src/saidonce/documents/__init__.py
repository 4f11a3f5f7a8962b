"""Markdown files: outline, edits, layouts, safe writes and git."""
