"""The whole site as one zip, in a form that either database can take."""
