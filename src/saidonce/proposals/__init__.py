"""From turns to proposed edits, offline or through a model's brief and reply."""
