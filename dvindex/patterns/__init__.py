"""Template text to an automaton, and that to recursive SQL."""
