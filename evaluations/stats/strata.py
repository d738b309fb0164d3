"""The strata of a scorer's sample, by name. They stand apart so that an import need not load NumPy and SciPy."""

STRATA = ("fail_agreed", "fail_disputed", "pass_agreed", "pass_disputed", "no_verdict")
