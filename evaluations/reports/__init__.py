"""A study's report.

`report` has its type, and `sections` a module or a package for each part of it. `assembly` reads what they need,
computes them and lists them in order, and `layout` writes them out. The other modules store reports and serve them.
"""
