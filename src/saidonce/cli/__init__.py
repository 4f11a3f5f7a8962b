"""The command line: each module parses, calls a workflow and shows the result."""
