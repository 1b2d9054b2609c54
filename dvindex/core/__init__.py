"""Errors, text, arrays and files: what every other package may use."""
