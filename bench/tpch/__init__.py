"""Data and queries derived from TPC-H. Times measured with them are not comparable to published TPC-H results."""
