"""A study's tables as NumPy columns."""
