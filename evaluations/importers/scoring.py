"""What an import can bring for auditing scorers: their definitions, the probes table, and an export's sample."""

from collections.abc import Sequence

from evaluations.corpus import batches
from evaluations.corpus.scorers import defined_methods, pass_fail_question, pass_fail_questions, settled
from evaluations.errors import Invalid, Problem, Refusal
from evaluations.formats import cells
from evaluations.importers.definition import FILE
from evaluations.importers.load import Candidate, Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.targets import read_label
from evaluations.models import ModelRun, Output, Placement, Probe, ProbeVerdict, Question, Sample, Scorer
from evaluations.schemes.scorers import Method
from evaluations.stats.strata import STRATA

KNOWN = frozenset(TABLES["probes"].names)
VERDICT = ("label", "error", "rationale", "metadata")


def import_scorers(load: Load, methods: Sequence[Method]) -> None:
    """Call it after the predictions, since a hybrid's part may be an imported scorer."""
    known = {method.name: method for method in defined_methods(load.study)}
    earlier = list(known.values())
    for given in methods:
        try:
            if stored := known.pop(given.name, None):
                if stored != given.model_copy(update={"question": given.question or stored.question}):
                    raise Invalid("the study has a scorer of this name with other settings; give this one a new name")
            elif ModelRun.objects.filter(study=load.study, model__iexact=given.name).exists():
                raise Invalid("the study has imported predictions under this name")
            else:
                earlier.append(method := settled(load.study, given, earlier))
                load.insert(Scorer, ("name", "definition"), [(method.name, method.definition())])
                load.added["scorers"] += 1
        except Refusal as refusal:
            load.problems.add(Problem(str(refusal), FILE, field=f"scorers.{given.name}"))


def import_probes(load: Load, source: Source) -> None:
    """A probe takes one row for each scorer whose verdict is given, or one row with none."""
    questions = pass_fail_questions(load.study)
    for rows in load.chunks(source):
        sound = []
        for row, output in zip(rows, _outputs(load, rows), strict=True):
            question, text = _question(row, questions), row.text("text")
            kind = row.need("probe") and row.one_of("probe", Probe.Kind.values)
            if not text.strip():
                row.refuse("text", "it is empty")
            verdict = _verdict(row, question) if question else None
            if row.sound and question:
                sound.append((Candidate(row, (output, question.key, text), (kind,)), verdict))
        known = load.known["probes"]
        load.store("probes", Probe, ("output", "question", "text"), ("kind",), [probe for probe, _ in sound])
        stored = Probe.everything.filter(output__in={probe.key[0] for probe, _ in sound})
        ids = {tuple(key): pk for pk, *key in stored.values_list("pk", "output", "question", "text")}
        verdicts = [Candidate(probe.row, (ids[probe.key], said[0]), said[1:]) for probe, said in sound if said]
        load.store("probe verdicts", ProbeVerdict, ("probe", "model"), VERDICT, verdicts)
        # A row that repeats a probe to give another verdict on it is no repeat.
        load.known["probes"] = max(known, load.known["probes"] - len(verdicts))


def restore_sample(load: Load, rows: list[Row]) -> None:
    for row in rows:
        values = {"question": row.need("question", 100), "scorer": row.need("scorer")}
        if row.sound:
            with batches.writing(load.batch):
                Sample.objects.update_or_create(study=load.study, defaults=values)


def restore_placements(load: Load, rows: list[Row]) -> None:
    candidates = []
    for row, output in zip(rows, _outputs(load, rows), strict=True):
        cohort, stratum = row.read("cohort", cells.integer) or 0, row.one_of("stratum", STRATA)
        drawn, picked = bool(row.read("drawn", cells.boolean)), row.one_of("picked", Placement.Picked.values)
        if not 0 <= cohort < 2**20 or bool(cohort) != bool(stratum) or (drawn and not cohort):
            row.refuse("cohort", "an output that a draw has seen has a cohort from 1 and a stratum; any other, neither")
        if row.sound:
            candidates.append(Candidate(row, (output,), (cohort, stratum, drawn, picked)))
    load.store("placements", Placement, ("output",), ("cohort", "stratum", "drawn", "picked"), candidates)


def _outputs(load: Load, rows: Sequence[Row]) -> list[int | None]:
    """The output that each row names. A run that failed has none."""
    case_ids = load.case_ids(rows)
    usable = Output.everything.filter(case__in=case_ids, error="").values_list("pk", "case", "tool", "run")
    ids = {tuple(key): pk for pk, *key in usable}
    found = []
    for row, case in zip(rows, case_ids, strict=True):
        tool, run = row.need("tool"), row.run("run")
        found.append(ids.get((case, tool, run)))
        if found[-1] is None and row.sound:
            row.refuse("tool", f'case "{row.key("case")}" has no output from "{tool}" in run {run}')
    return found


def _question(row: Row, questions: Sequence[Question]) -> Question | None:
    try:
        return pass_fail_question(questions, row.key("question"))
    except Invalid as refusal:
        row.refuse("question", str(refusal))
        return None


def _verdict(row: Row, question: Question) -> tuple[object, ...] | None:
    """The scorer's name, and then VERDICT."""
    error = row.text("error")
    if not (error or row.has("label")):
        return None
    label = "" if error else row.read("label", lambda cell: read_label(question.scheme, cell))
    return row.need("model"), label, error, row.text("rationale"), row.metadata(KNOWN)
