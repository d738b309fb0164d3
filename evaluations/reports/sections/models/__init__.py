"""Each run of each model, scored against the reference, and whether one model beats another."""
