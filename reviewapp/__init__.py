"""The site: settings, URLs, Celery and the command line."""
