"""A study's report, made in four steps and stored as a snapshot.

`reading` turns tables into columns, `figures` computes the JSON from them, `findings` says what that JSON means, and
`display` lays it out. The modules beside those packages store reports and serve them.
"""
