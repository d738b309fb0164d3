"""What every part of the report is computed from."""

from dataclasses import dataclass

from evaluations.reports.ledger import Ledger
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Rows


@dataclass(frozen=True)
class Basis:
    """Figures record in `ledger` which rows they counted."""

    rows: Rows
    reference: Reference
    ledger: Ledger
