"""Brings study folders, tables and other tools' files into a study: all of the rows, or none."""
