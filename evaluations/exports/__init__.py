"""The export of a whole study, as a study folder that imports again."""
