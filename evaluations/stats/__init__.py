"""Statistics as pure functions: arrays in, frozen dataclasses out. docs/methods.md explains each measure."""
