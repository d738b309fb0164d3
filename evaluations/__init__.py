"""Blind review, from import to report."""

__version__ = "0.2.0"
