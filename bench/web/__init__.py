"""A synthetic web-analytics suite in the manner of ClickBench: one wide, skewed table of page views."""
