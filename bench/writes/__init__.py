"""The suite `writes`. Each run makes a table of its own, has DuckDB check its rows, and deletes it."""
