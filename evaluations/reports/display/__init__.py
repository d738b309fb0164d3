"""A report's JSON laid out for a reader, without the database."""
