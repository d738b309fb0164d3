"""What the review itself shows, with no model in it: the reference, statuses, support, agreement and disputes."""
