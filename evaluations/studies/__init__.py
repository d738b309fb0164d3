"""A study's protocol, questions and members."""
