"""The audit of scorers: each one against the reviewers, on a question that passes or fails outputs."""
