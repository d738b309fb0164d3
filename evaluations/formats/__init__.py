"""Readers and writers of users' files. Nothing here knows Django or what a study is."""
