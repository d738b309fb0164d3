"""Draws outputs as HTML whose text is the output's text, character for character, so that it can be cited as it stands.

What is not shown stands in `<i>`. What is shown but is not in the text, such as a step's number, is an attribute.
"""
