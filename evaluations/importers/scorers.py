"""What an import can bring for auditing scorers: their definitions and the probes table."""

from collections.abc import Sequence

from evaluations.corpus.scorers import checked_method, defined_methods, pass_fail_question, pass_fail_questions
from evaluations.errors import Invalid, Problem, Refusal
from evaluations.importers.definition import FILE
from evaluations.importers.load import Candidate, Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.targets import read_label
from evaluations.models import ModelRun, Probe, ProbeVerdict, Question, Scorer
from evaluations.schemes.scorers import Method

KNOWN = frozenset(TABLES["probes"].names)
VERDICT = ("label", "error", "rationale", "metadata")


def import_scorers(load: Load, methods: Sequence[Method]) -> None:
    """Store study.toml's scorers. Call it after the predictions, since a hybrid's part may be an imported scorer."""
    known = {method.name: method for method in defined_methods(load.study)}
    earlier = list(known.values())
    for given in methods:
        try:
            if stored := known.pop(given.name, None):
                # What the file leaves out was settled when the scorer was stored.
                left_out = {"question", "normalise"} - given.model_fields_set
                if stored.model_dump(exclude=left_out) != given.model_dump(exclude=left_out):
                    raise Invalid("the study has a scorer of this name with other settings; give this one a new name")
            elif ModelRun.objects.filter(study=load.study, model__iexact=given.name).exists():
                raise Invalid("the study has imported predictions under this name")
            else:
                earlier.append(method := checked_method(load.study, given, earlier))
                load.insert(Scorer, ("name", "definition"), [(method.name, method.definition())])
                load.added["scorers"] += 1
        except Refusal as refusal:
            load.problems.add(Problem(str(refusal), FILE, field=f"scorers.{given.name}"))


def import_probes(load: Load, source: Source) -> None:
    """Import the probes table. A probe takes one row for each scorer whose verdict is given, or one row with none."""
    questions = pass_fail_questions(load.study)
    for rows in load.chunks(source):
        sound = []
        for row, output in zip(rows, load.output_ids(rows), strict=True):
            question, text = _question(row, questions), row.text("text")
            kind = row.need_one_of("probe", Probe.Kind.values)
            if not text:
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


def _question(row: Row, questions: Sequence[Question]) -> Question | None:
    try:
        return pass_fail_question(questions, row.key("question"))
    except Invalid as refusal:
        row.refuse("question", str(refusal))
        return None


def _verdict(row: Row, question: Question) -> tuple[object, ...] | None:
    """The scorer's name, and then VERDICT."""
    error = row.error("label")
    if not (error or row.has("label")):
        return None
    label = "" if error else row.read("label", lambda cell: read_label(question.scheme, cell))
    return row.need("model"), label, error, row.text("rationale"), row.metadata(KNOWN)
