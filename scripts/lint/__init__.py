"""The lint checks. Each takes a Project and returns its findings, so an empty list is a pass."""
