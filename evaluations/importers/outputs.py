"""The outputs table."""

from collections.abc import Collection, Sequence

from evaluations.conversations.parts import Transcript
from evaluations.conversations.steps import make_steps
from evaluations.conversations.turns import Turn
from evaluations.corpus.batches import batch_transaction
from evaluations.corpus.chunks import chunks
from evaluations.corpus.policies import find_policies, store_policies
from evaluations.errors import Problem
from evaluations.importers.conversations import ConversationReader
from evaluations.importers.load import Candidate, Load, Values
from evaluations.importers.sources import TABLES, Source
from evaluations.models import Case, Output
from evaluations.models.bulk import among
from evaluations.studies.questions import current_questions

KNOWN = frozenset(TABLES["outputs"].names)
KEY = ("case", "tool", "run")
VALUES = ("text", "parts", "has_messages", "preamble", "error", "context", "abstained", "seconds", "cost", "metadata")


def import_outputs(load: Load, source: Source) -> None:
    tools = load.spellings(Output, "tool")
    reader = ConversationReader(load, source, "text", "assistant")
    for rows in load.chunks(source):
        candidates, said_later, case_ids = [], set(), load.case_ids(rows)
        inputs = _inputs({pk for row, pk in zip(rows, case_ids, strict=True) if pk and "messages" in row.cells})
        for row, case_id in zip(rows, case_ids, strict=True):
            key = (case_id, tools.check(row, row.need("tool")), row.run("run"))
            transcript, _, preamble, unread = reader.read(row, inputs.get(case_id or 0, ()))
            result = "text" if row.has("text") else next(filter(row.has, ("messages", "images")), "text")
            error, abstained = row.error(result), row.flag("abstained")
            if not (any(transcript) or error or abstained) and (row.sound or result == "text"):
                row.refuse(result, 'it is empty; if the tool gave nothing, say so under "error" or "abstained"')
            said = (transcript.text, transcript.stored_parts(), preamble is not None, preamble or [])
            values = (*said, error, row.text("context"), abstained, row.amount("seconds"), row.amount("cost"))
            if row.flag("added_later"):
                said_later.add(key)
            if row.sound:
                candidates.append(Candidate(row, key, (*values, row.metadata(KNOWN - unread if unread else KNOWN))))
            else:
                load.cases_with_refused_outputs.add(row.key("case"))
        load.store("outputs", Output, KEY, VALUES, candidates)
        _mark_added_later(load, [each.key for each in candidates], said_later)
    judged = any(question.scheme.judges == "retrieval" for question in current_questions(load.study))
    if not judged and Output.everything.filter(batch=load.batch).exclude(context="").exists():
        load.notes.append(
            'To judge what was retrieved apart from the answer, add a question with judges = "retrieval".'
        )


def _mark_added_later(load: Load, keys: Sequence[Values], said_later: Collection[Values]) -> None:
    """Mark the new outputs whose case had outputs before this import, and those whose row says so, as in an export."""
    earlier = Output.with_exercises.filter(case__in=among({key[0] for key in keys}))
    had_outputs = set(earlier.values_list("case", flat=True))
    if later := {key for key in keys if key[0] in had_outputs or key in said_later}:
        new = Output.everything.filter(batch=load.batch, case__in=among({key[0] for key in later}))
        ids = [found[0] for found in new.values_list("pk", *KEY) if found[1:] in later]
        with batch_transaction(load.batch):
            Output.everything.filter(pk__in=among(ids)).update(added_later=True)


def _inputs(case_ids: set[int]) -> dict[int, list[Turn]]:
    """Each case's prompt as steps."""
    found = Case.everything.filter(pk__in=among(case_ids)).values_list("pk", "prompt", "parts") if case_ids else ()
    return {pk: make_steps(Transcript.load(prompt, parts).steps("user")) for pk, prompt, parts in found}


def finish_outputs(load: Load) -> None:
    """Once every table of outputs is read: check the cases that rely on them, find policies, and say what is hidden."""
    _check_inputs(load)
    shown = differing = 0
    for found in chunks(find_policies(load.batch), 100):
        shown += sum(bool(each.changed and each.text) for each in found)
        differing += sum(each.differing for each in found)
        # An older case is in view, so its policy waits until the import is.
        with batch_transaction(load.batch):
            store_policies(each for each in found if each.changed and each.is_new)
    if shown:
        load.notes.append(f"Cases whose outputs share a system message, which is shown once as the policy: {shown:,}.")
    if differing:
        load.notes.append(
            f"Outputs with a system message or template that not all share, which stays hidden: {differing:,}."
        )
    load.notes += [f"Left out: {what[0].lower()}{what[1:]}: {n:,}." for what, n in sorted(load.left_out.items())]


def _check_inputs(load: Load) -> None:
    for keys in chunks(load.cases_without_input):
        conversations = Output.everything.filter(study=load.study, case__key__in=among(keys, "text"), has_messages=True)
        excused = {*conversations.values_list("case__key", flat=True), *load.cases_with_refused_outputs}
        for key in (key for key in keys if key not in excused):
            load.problems.add(Problem("a case needs a text, a file or a prompt", *load.cases_without_input[key]))
