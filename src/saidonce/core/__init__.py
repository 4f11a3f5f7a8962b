"""The product's words as types, with settings and errors. Imports nothing else of saidonce."""
