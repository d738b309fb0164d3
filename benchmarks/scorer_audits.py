"""How often an audit's interval holds the true pass rate, on published answers that people labelled in full.

Each audit draws a real sample, computes the report's section from the drawn outputs' labels, and is rolled back.
"""

from pathlib import Path
from statistics import fmean

from django.db import transaction

from benchmarks.harness import Targets, scratch_site

AUDITS, BUDGET, SCORER = 200, 150, "exact_match"
DATA = Path(__file__).parents[2] / "shared" / "data"


def main() -> None:
    from evaluations.importers.files import import_files
    from evaluations.importers.folder import import_folder
    from evaluations.reports.reading.outputs import read_outputs
    from evaluations.reports.sections.scorers import compute as scorers
    from evaluations.reports.sections.scorers.figures import ScorerAudit
    from evaluations.reports.snapshots import read_report_data
    from evaluations.scoring.samples import Draw, draw_sample

    study = import_folder(DATA / "answer-scorers").study
    import_files([DATA / "answer-scorers-rulings.csv"], study.slug, table="labels")

    def audit() -> ScorerAudit:
        data = read_report_data(study, "review")
        return next(iter(scorers.compute(data, scorers.read(data.rows, read_outputs(data.rows))).values()))

    whole = audit()
    truth, said = whole.pass_rate.value, next(each for each in whole.scorers if each.model == SCORER)
    print(f"Reviewers pass {truth * whole.reviewed:.0f} of {whole.reviewed:,} outputs ({truth:.1%}).")
    print(f"{SCORER} passes {said.pass_rate.value:.1%}.")
    rates = []
    for seed in range(AUDITS):
        with transaction.atomic():
            draw_sample(study, None, Draw(budget=BUDGET, scorer=SCORER, seed=seed))
            rates.append(audit().pass_rate)
            transaction.set_rollback(True)
    targets = Targets()
    print(f"Mean estimate of {AUDITS} audits of {BUDGET}: {fmean(rate.value for rate in rates):.1%}")
    targets.at_least("Coverage", 100 * fmean(rate.low <= truth <= rate.high for rate in rates), 93, "%")
    targets.at_most("Mean width", 100 * fmean(rate.high - rate.low for rate in rates), 20, " points")
    targets.finish()


if __name__ == "__main__":
    if DATA.is_dir():
        with scratch_site():
            main()
    else:
        print("Not run: the ../shared folder of reference data is absent.")
