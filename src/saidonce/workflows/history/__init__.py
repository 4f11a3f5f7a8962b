"""From transcripts on disk to stored turns, for `scan`."""
