"""SpecStory's markdown histories (read only)."""
