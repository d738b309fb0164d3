"""Built-in scorers, the sample that audits scorers against reviewers, and probes."""
