"""The outputs table."""

from evaluations.importers.load import Candidate, Load
from evaluations.importers.sources import TABLES, Source
from evaluations.models import Output
from evaluations.studies.questions import current_questions

KNOWN = frozenset(TABLES["outputs"].names)
KEY = ("case", "tool", "run")
VALUES = ("text", "error", "context", "abstained", "seconds", "cost", "metadata")


def import_outputs(load: Load, source: Source) -> None:
    tools = load.spellings(Output, "tool")
    for rows in load.chunks(source):
        candidates = []
        for row, case_id in zip(rows, load.case_ids(rows), strict=True):
            key = (case_id, tools.check(row, row.need("tool")), row.run("run"))
            text, error, abstained = row.text("text"), row.error("text"), row.flag("abstained")
            if not (text or error or abstained):
                row.refuse("text", 'it is empty; if the tool gave nothing, say so under "error" or "abstained"')
            values = (text, error, row.text("context"), abstained, row.amount("seconds"), row.amount("cost"))
            if row.sound:
                candidates.append(Candidate(row, key, (*values, row.metadata(KNOWN))))
            else:
                load.cases_with_refused_outputs.add(row.key("case"))
        load.store("outputs", Output, KEY, VALUES, candidates)
    judged = any(question.scheme.judges == "retrieval" for question in current_questions(load.study))
    if not judged and Output.everything.filter(batch=load.batch).exclude(context="").exists():
        load.notes.append(
            'To judge what was retrieved apart from the answer, add a question with judges = "retrieval".'
        )
