"""What an agent runs on its events. Nothing heavy may be imported on this path."""
