"""A reviewer's work: drafts, the lock, suggestions, revisions and amendments."""
