"""Frozen reference sets."""
