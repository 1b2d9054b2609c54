"""The explorer: pages rendered on the server from the public API, with no build step."""
