"""Changes to an index: add, replace, remove, merge, upkeep."""
