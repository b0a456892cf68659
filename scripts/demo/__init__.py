"""`make demo`: an example warehouse, and a tour of queries on it."""
