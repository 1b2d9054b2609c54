"""Label schemes, and the rewrite of a parse into the canonical graph."""
