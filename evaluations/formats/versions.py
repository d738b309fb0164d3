"""The numbers of the formats that Blindreview writes. One rises when an earlier release would misread its files."""

from evaluations.errors import Invalid, Problem

STUDY_FOLDER = 1
REFERENCE_SET = 1
BACKUP = 1
# A report's JSON states it. It also covers the ledger that is stored beside that JSON.
REPORT = 1


def check_format(found: object, newest: int, file: str) -> None:
    """Refuse a file in a format that this release cannot read.

    Call it before reading anything else, since a later format may differ in all the rest.
    """
    if type(found) is not int or found < 1:
        raise Invalid(Problem(f"it must be a whole number, such as {newest}", file, field="format"))
    if found > newest:
        cause = f"a later Blindreview wrote this in format {found}, and this one reads up to {newest}; upgrade first"
        raise Invalid(Problem(cause, file))
