"""aider's chat history (read only)."""
