"""Studies whose later versions repeat earlier outputs. An output's text says what simulated reviewers answer."""

from collections import defaultdict

from evaluations.models import Item, Study
from tests.blinding.releases import bring
from tests.cast import QUALITY
from tests.decisions.support import report_of


def outputs(tool, *texts, **rest):
    """One output for each case, from c0."""
    return [{"case": f"c{number}", "tool": tool, "text": text, **rest} for number, text in enumerate(texts)]


def first_week(questions=(QUALITY,), reviewers=1, **tools):
    rows = [row for tool, texts in tools.items() for row in outputs(tool, *texts)]
    cases = [{"case": case, "prompt": f"Question {case}?"} for case in dict.fromkeys(row["case"] for row in rows)]
    return {"questions": list(questions), "reviewers": reviewers, "cases": cases, "outputs": rows}


def release(team, tool, *texts, **tables):
    bring(team.study, outputs=outputs(tool, *texts), **tables)


def answers_to(sheet, shift=0):
    """A text starts with its rating. The best rated is preferred, and one that says "leak" gets a tag there."""
    texts = {each["slot"]: each["text"] for each in sheet["outputs"]}
    for ask in sheet["asks"]:
        text = texts.get(ask["slot"], "")
        if ask["question"] == "best":
            yield ask | {"label": max(texts, key=texts.get)}
        elif ask["question"] == "errors":
            marks = [{"tag": "privacy", "severity": "critical", "span": [2, 6]}] * ("leak" in text)
            yield ask | {"label": [mark["tag"] for mark in marks], "marks": marks}
        elif ask["question"] == "remark":
            yield ask | {"label": f"On {text}"}
        else:
            yield ask | {"label": max(int(text[0]) - shift, 1), "note": f"Read {text}"}


def review(person, shift=0, most=100):
    """Answer what is dealt, and give the texts of the outputs that were rated."""
    rated = []
    for _ in range(most):
        if not (sheet := person.next()):
            break
        reply = person.send("lock", sheet, *answers_to(sheet, shift), seconds=30)
        assert reply.status_code == 200, reply.content
        asked = {ask["slot"] for ask in sheet["asks"]}
        rated += [each["text"] for each in sheet["outputs"] if each["slot"] in asked]
    return sorted(rated)


def items(study, tool, question="quality"):
    found = Item.objects.filter(study=study, output__tool=tool, question__key=question, retired=False)
    return found.order_by("case__key", "output__run", "field")


def labels(study, tool, question="quality"):
    """Each item's label, or else its status."""
    return [item.label or item.status for item in items(study, tool, question)]


def report(study):
    return report_of(Study.objects.get(pk=study.pk))


def scores(figures, question="quality"):
    return {name: tool["score"]["value"] for name, tool in figures["questions"][question]["tools"].items()}


def check_links(study):
    """Assert that of identical outputs that came apart one is reviewed, and that the others stand as it does."""
    live = Item.objects.filter(study=study, retired=False, output__isnull=False, other=None)
    groups = defaultdict(list)
    for item in live.select_related("output"):
        shown = item.output.text, item.output.context, repr(item.output.parts)
        groups[item.case_id, item.question_id, item.field, shown].append(item)
    for alike in groups.values():
        sources = {item.pk: item for item in alike if not item.carried}
        assert sources, "nobody is asked about it"
        assert len(sources) == 1 or not any(item.output.added_later for item in sources.values()), "asked twice"
        for item in (item for item in alike if item.carried):
            source = sources[item.source_id]
            assert (item.label, item.origin, item.queue) == (source.label, source.origin, "")
            assert item.status == source.status or item.unsampled or source.unsampled
