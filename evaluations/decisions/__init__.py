"""Deciding whether to adopt a tool: the rules, the checks of tags that would reject one, and the signed record."""
