"""From a user's file to a study's tables: the file becomes flat records, and a mapping says what each column is."""
