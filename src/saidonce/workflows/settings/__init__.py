"""Changing settings, excluding projects and trusting a project's files."""
