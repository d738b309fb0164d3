"""The parts of the report that compare tools and hold them against the decision rules."""
