"""Files that an admin uploads: their preview, and the jobs that import them."""
