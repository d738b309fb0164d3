"""Conversations without Django: their typed parts, their one plain text, and providers' messages read and written."""
