"""The library's API. The main jobs are modules, and the rest is grouped by job."""
