"""What stands around every page and API route: a POST is safe to send twice, and a save is safe when stale."""
