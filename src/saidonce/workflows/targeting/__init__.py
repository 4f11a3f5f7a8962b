"""Which file a job edits, and what agents load beside it."""
