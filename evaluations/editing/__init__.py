"""Changes to a running study that reach its items and tasks."""
