"""The library's API. Each module is one job that the front ends call."""
