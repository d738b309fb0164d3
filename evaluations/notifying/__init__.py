"""Mail and webhooks. `watch` finds what has happened, and `deliveries` tells of it."""
