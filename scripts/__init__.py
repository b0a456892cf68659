"""The Python programs behind the Makefile."""
