"""Each module adds one part to the report's JSON. It may read the database, and never writes to it."""
