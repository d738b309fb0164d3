"""What the figures mean, in sentences. It is all made from the report's JSON, without the database."""
