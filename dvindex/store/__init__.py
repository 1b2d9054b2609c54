"""The DuckDB file: connections, migrations and the stored tables."""
