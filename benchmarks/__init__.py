"""Speed, memory and coverage, measured against their targets. `make bench` runs them all."""
