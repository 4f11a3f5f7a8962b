"""Whether it works: rates, each rule's effect, and the report."""
