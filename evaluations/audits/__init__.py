"""What can make a reference set mislead: leakage, splits, shortcuts, repeated looks and mixed label schemes."""
