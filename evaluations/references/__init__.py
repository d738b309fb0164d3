"""Frozen reference sets, and the export of a whole study."""
