"""The trial of suggestions: the newest one planned here, or else the imported `search` and `assisted` answers."""
