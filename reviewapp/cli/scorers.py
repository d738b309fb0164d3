"""Running scorers and drawing the sample that audits them. Neither prints a verdict, so neither unblinds."""

from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from evaluations.corpus.scorers import usable_methods
from evaluations.errors import Conflict, Invalid
from evaluations.reports.wording import count
from evaluations.schemes.validation import refusing
from evaluations.scoring import samples, scorer_runs
from evaluations.scoring.catalogue import count_verdicts
from evaluations.studies.backlog import catch_up
from evaluations.studies.lifecycle import find_study
from reviewapp.cli.output import show

Slug = Annotated[str, typer.Argument(metavar="SLUG")]


def score(
    slug: Slug,
    names: Annotated[list[str] | None, typer.Argument(metavar="[SCORER]…", help="By default, all of them.")] = None,
) -> None:
    """Run a study's built-in scorers. They score what is new, and try again what failed.

    It exits 1 if one of them was stopped or scored nothing.
    """
    study, console = find_study(slug), Console(stderr=True)
    methods = [scorer_runs.find_scorer(study, name).method for name in names] if names else usable_methods(study)
    if not methods:
        raise Invalid("This study has no built-in scorer. Add [[scorers]] to its study.toml and import it again.")
    catch_up(study)
    for method in methods:
        scorer_runs.prepare_run(study, None, method.name)
    failures = []
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Scoring")
        for method in methods:
            try:
                scorer_runs.score(study, method.name, lambda n, total, _: bar.update(task, completed=n, total=total))
            except Conflict as failure:
                failures.append(str(failure))
    catch_up(study)
    for method in methods:
        scored, failed, _ = count_verdicts(study, method)
        show(f"{method.name}: {scored:,} scored, {failed:,} failed")
    if failures:
        raise Conflict("\n".join(dict.fromkeys(failures)))


def sample(
    slug: Slug,
    budget: Annotated[int | None, typer.Option(metavar="N", help="How many outputs to draw, or to add.")] = None,
    scorer: Annotated[str | None, typer.Option(metavar="NAME", help="Its verdicts make the strata.")] = None,
    question: Annotated[str | None, typer.Option(metavar="KEY", help="If several are pass/fail.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="By default a random one, which is logged.")] = None,
    pick: Annotated[list[str] | None, typer.Option(metavar="CASE", help="Review this case too.")] = None,
) -> None:
    """Draw the sample of outputs that reviewers are given. Run it again to add more, or to pick cases beside it."""
    study = find_study(slug)
    if (budget is None) == (not pick):
        raise Invalid("Give either --budget or --pick.")
    if pick:
        with refusing():
            picks = samples.Picks(cases=pick)
        show(f"{count(samples.pick_cases(study, None, picks), 'case')} will be reviewed too, outside the estimates.")
    else:
        with refusing():
            draw = samples.Draw.model_validate({"budget": budget, "question": question, "scorer": scorer, "seed": seed})
        show(f"Drew {count(samples.draw_sample(study, None, draw), 'output')}.")
    # No server may be running to do it.
    catch_up(study)
