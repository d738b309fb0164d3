"""A lead's work: the queue, disputes and rulings."""
