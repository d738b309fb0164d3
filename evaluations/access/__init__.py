"""Accounts, and which study's objects a person may reach."""
