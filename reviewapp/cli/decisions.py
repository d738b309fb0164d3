"""The decision rules, for a pipeline."""

from typing import Annotated

import typer

from evaluations.blinding.exposures import log_unblinding
from evaluations.decisions.sign_offs import NO_RULES, decision_in
from evaluations.errors import Invalid
from evaluations.models import Output
from evaluations.reports.sections.tools.layout import decision_lines
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.lifecycle import find_study
from evaluations.studies.terms import current_rules
from evaluations.studies.transactions import study_transaction
from reviewapp.cli.output import show

# 1 is bad input. Many programs mean that by 2, so it is not used.
FAILS, LACKS_EVIDENCE = 3, 4


def check(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Check this tool alone.")] = None,
) -> None:
    """Hold each tool against the decision rules.

    Exits 3 if one fails, and otherwise 4 if one lacks evidence. This is logged as an unblinding.
    """
    study = find_study(slug)
    if current_rules(study) is None:
        raise Invalid(NO_RULES)
    if tool is not None and not Output.objects.filter(study=study, tool=tool).exists():
        raise Invalid(f'This study has no tool "{tool}".')
    with study_transaction(study):
        log_unblinding(study, None, "blindreview check")
    decision = decision_in(take_snapshot(study))
    names = [name for name in decision.tools if tool in (None, name)]
    if not names:
        raise Invalid(f'Every output of "{tool}" is in a case that is excluded or sealed.')
    show("\n".join(line.replace("\n", " ") for line in decision_lines(decision, names)))
    results = {decision.tools[name].result for name in names}
    if results != {"passes"}:
        raise typer.Exit(FAILS if "fails" in results else LACKS_EVIDENCE)
