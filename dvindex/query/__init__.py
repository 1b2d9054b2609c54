"""Lookup, sketches and the sentences behind a count."""
