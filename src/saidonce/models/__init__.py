"""Ways to call a language model."""
