"""Queries that indexes, metadata and clustering let an engine answer from a small part of a table."""
