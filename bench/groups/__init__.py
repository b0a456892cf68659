"""A synthetic suite of groupings and joins in the manner of the h2o db-benchmark."""
