"""The entries of history.jsonl that record a decision. `importers.decisions` reads them back."""

from collections.abc import Iterable

from evaluations.models import SignOff, Study, TagCheck, Terms
from evaluations.references.records import Record, item_columns, records


def decision_entries(study: Study) -> dict[str, Iterable[Record]]:
    by, when = {"reviewer": "reviewer__name"}, ("after_unblinding", "at")
    checks = TagCheck.objects.filter(study=study, item__retired=False)
    said = ("owner", "tool", "scope", "reason", "review_on", "at", "report_sha256", "report_text")
    signed = records(SignOff.objects.filter(study=study), *said, **by)
    return {
        "terms": records(Terms.objects.filter(study=study), "kind", "content", *when, **by),
        "tag_check": records(checks, "tag", "severity", "confirmed", "reason", *when, **item_columns(), **by),
        "sign_off": (entry | {"review_on": entry["review_on"].isoformat()} for entry in signed),
    }
