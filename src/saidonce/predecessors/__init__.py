"""The file formats of the tools that saidonce replaces, one module for each."""
