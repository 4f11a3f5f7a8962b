"""The statistics, and each rule's record."""
