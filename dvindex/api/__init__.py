"""`Index` and `Space`: the public API, and the only code that takes a lock."""
