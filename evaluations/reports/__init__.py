"""Rows become statistics, statistics become findings, and both are stored as a snapshot."""
