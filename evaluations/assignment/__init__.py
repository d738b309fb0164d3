"""Which task goes to whom, for how long, and in which order its outputs appear."""
