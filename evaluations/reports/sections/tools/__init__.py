"""The comparison of tools, and each tool against the decision rules.

`reading` makes the queries. `grades` and `gradebook` turn judgments into the tables that `scores`, `verdict` and
`rule_tests` read, and `compute` puts their results together.
"""
