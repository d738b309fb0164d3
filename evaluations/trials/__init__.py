"""Workflow trials: whether reviewers do better with suggestions than with search alone."""
