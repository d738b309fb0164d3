"""The results grid: every case against its questions or tools, to filter, sort, act on and download."""
