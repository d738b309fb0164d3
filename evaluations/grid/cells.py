"""What a cell says: a case's labels, scores, votes or tags in one column, with their statuses and quotes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.flags import newest_checks, severity_of
from evaluations.corpus.span_quotes import Quote, quote_spans
from evaluations.grid.entries import Entry
from evaluations.grid.scope import Column, Grid
from evaluations.models import Output, Ruling, TagCheck
from evaluations.models.bulk import among
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.schemes.label_words import STATUS_WORDS, spoken
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.status import Status

CHANGE_TONES = {"regressed": "bad", "improved": "good", "unchanged": "", "unknown": "warn"}
OUTCOMES = {"win": "Won", "tie": "Tied", "loss": "Lost"}
_TONES = {"win": "good", "loss": "bad"}
CARRIED = "carried over"
_MADE_BY = {"model": "by a model", "rule": "by a rule", "mixed": "partly by a model or rule"}


@dataclass(frozen=True)
class Guess:
    """What a model said. `agrees` is None while there is no label to hold it against."""

    model: str
    label: str
    agrees: bool | None


@dataclass
class Line:
    """One thing in a cell. `label` is as it is stored, and `words` as people read it."""

    words: str
    tone: str = ""
    # The tool, run or field that it is about, where the cell has several.
    of: str = ""
    label: str | float | None = None
    status: str = ""
    # How it came to stand: "Agreed", or "Critical, confirmed".
    standing: str = ""
    quotes: list[Quote] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)
    # It rests on the review of an identical output.
    carried_over: bool = False

    def marked(self, carried: bool) -> "Line":
        """The line, saying so if it was carried over."""
        standing = f"{self.standing}, {CARRIED}" if self.standing else CARRIED.capitalize()
        return replace(self, standing=standing, carried_over=True) if carried else self


class CellWriter:
    """Makes the cells of a few cases, and reads their quotes and tag checks together."""

    def __init__(self, grid: Grid, entries: dict[int, list[Entry]]) -> None:
        self.grid, self.entries = grid, entries
        every = [entry for own in entries.values() for entry in own]
        self.quotes = _read_quotes(grid, every)
        self.checks: dict[tuple[int, str], TagCheck] = {}
        for key in {entry.question.key for entry in every if entry.scheme.tagged and entry.votes}:
            self.checks |= newest_checks(grid.study, key, list(entries))
        self.failures = _read_failures(grid, list(entries))

    def write(self, case: int, column: Column) -> list[Line]:
        own = [entry for entry in self.entries[case] if column.holds(entry.question, entry.tool)]
        if not self.grid.unblinded:
            return _count_statuses(own)
        if own and all(entry.sealed and not entry.label for entry in own):
            return [Line("Sealed")]
        scheme = column.question.scheme
        on_outputs = scheme.about == "output" or scheme.paired
        failed = [(tool, run) for tool, run in self.failures[case] if on_outputs and column.tool in (None, tool)]
        made = [*((entry.tool, entry.run) for entry in own), *failed]
        tools, runs = len({tool for tool, _ in made}) > 1, len({run for _, run in made}) > 1

        def about(tool: str, run: str, part: str = "") -> str:
            return ", ".join(filter(None, [tool * tools, f"run {run}" * runs, part]))

        if scheme.paired:
            lines = _count_votes(own, name_tools=column.tool is None)
        else:
            write = self._tags if scheme.tagged else _texts if scheme.free_text else self._label
            lines = []
            for entry in sorted(own, key=lambda entry: entry.tool):
                for line in write(entry):
                    line.of = about(entry.tool, entry.run, entry.part)
                    line.standing = _with_advice(line.standing, entry.advised)
                    lines.append(line.marked(entry.carried))
        return [*lines, *(Line("Failed to run", "bad", about(*each)) for each in failed)]

    def _label(self, entry: Entry) -> Iterator[Line]:
        scheme = entry.scheme
        guesses = [
            Guess(model, spoken(label) or "Failed", entry.agrees_with(label) if entry.label else None)
            for model, label in entry.predictions.items()
        ]
        if not entry.label:
            words = STATUS_WORDS.get(entry.status, "Not in the sample")
            if self.grid.source != REVIEW and entry.status != Status.PENDING:
                words = "No label"
            split = entry.votes if entry.status == Status.PENDING else ()
            given = " / ".join(sorted((spoken(_spelled(entry, vote.label)) for vote in split), key=_by_size))
            yield Line(words, entry.status, status=entry.status, standing=given, guesses=guesses)
            return
        how = "Imported" if self.grid.source == IMPORTED else STATUS_WORDS.get(entry.status)
        passes = scheme.passes(entry.label) if scheme.passing_labels and not scheme.cites_evidence else None
        yield Line(
            words=f"{round(float(entry.label), 2):g}" if scheme.numeric else spoken(_spelled(entry, entry.label)),
            tone=entry.label if scheme.cites_evidence else "" if passes is None else "good" if passes else "bad",
            label=scheme.typed(entry.label),
            status=entry.status,
            standing=", ".join(filter(None, [how, _MADE_BY.get(entry.origin)])),
            quotes=self.quotes[entry.item, ""],
            guesses=guesses,
        )

    def _tags(self, entry: Entry) -> Iterator[Line]:
        marks = [mark for vote in entry.votes for mark in vote.marks]
        checked = [tag for tag in entry.scheme.tags if (entry.item, tag) in self.checks]
        for tag in (tags := list(dict.fromkeys([*entry.labels, *checked]))):
            given = sum(tag in entry.scheme.typed(label) for label in entry.answered)
            facts = [severity_of(marks, tag), f"{given} of {len(entry.answered)} reviewers" * (len(entry.votes) > 1)]
            if check := self.checks.get((entry.item, tag)):
                facts.append("confirmed by a lead" if check.confirmed else "dismissed by a lead")
            standing, tone = spoken(", ".join(filter(None, facts))), "" if check and not check.confirmed else "bad"
            yield Line(spoken(_spelled(entry, tag)), tone, "", tag, "", standing, self.quotes[entry.item, tag])
        if not tags:
            yield Line("No tag", "good") if entry.answered else _unanswered([entry])


def tally_column(grid: Grid, column: Column, entries: Sequence[Entry]) -> Counter[str]:
    """How often each label, vote or tag stands in a column. Only the report averages scores."""
    tally, scheme = Counter[str](), column.question.scheme
    for entry in entries:
        if not column.holds(entry.question, entry.tool):
            continue
        if not grid.unblinded:
            tally[STATUS_WORDS[entry.status].lower()] += 1
        elif entry.sealed and not entry.label:
            tally["sealed"] += 1
        elif scheme.paired:
            tally.update(OUTCOMES[label].lower() for label in entry.labels if column.tool)
        elif not scheme.adjudicated:
            plain = "with no tag" if scheme.tagged else "answered"
            tally["not answered" if not entry.answered else "tagged" if entry.labels else plain] += 1
        elif entry.label:
            tally["scored" if scheme.numeric else str(_spelled(entry, entry.label)).replace("_", " ")] += 1
        else:
            tally["without a label"] += 1
    return tally


def _read_failures(grid: Grid, case_ids: list[int]) -> dict[int, list[tuple[str, str]]]:
    """By case, the tool and run of each output that failed. A report's count has only those that it counted."""
    found = defaultdict(list)
    if grid.unblinded and grid.on_outputs:
        failed = Output.objects.filter(case__in=among(case_ids)).exclude(error="").order_by("tool", "run")
        for pk, case, tool, run in failed.values_list("pk", "case", "tool", "run"):
            if grid.shows(tool) and (not grid.counted or grid.counted.version or pk in grid.counted.failed_runs):
                found[case].append((tool, run))
    return found


def _by_size(words: str) -> tuple[int, str]:
    return len(words.partition(".")[0]), words


def _spelled(entry: Entry, label: str) -> str:
    return str(entry.question.written.spell(label))


def _count_statuses(entries: list[Entry]) -> list[Line]:
    """In a fixed order, since that of the items is the order of the tools."""
    counts = Counter(entry.status for entry in entries)
    return [
        Line(words, status, status=status, standing=f"{counts[status]} of {len(entries)}" * (len(entries) > 1))
        for status, words in STATUS_WORDS.items()
        if counts[status]
    ]


def _count_votes(entries: list[Entry], name_tools: bool) -> list[Line]:
    by_tool = defaultdict(list)
    for entry in entries:
        by_tool[entry.tool, entry.carried].append(entry)
    lines = []
    for (tool, carried), own in sorted(by_tool.items()):
        for label, words in OUTCOMES.items():
            if rivals := Counter(entry.rival for entry in own for vote in entry.labels if vote == label):
                against = ", ".join(f"{rival} × {n}" if n > 1 else rival for rival, n in sorted(rivals.items()))
                advised = sum(vote.advised for entry in own for vote in entry.votes if vote.label == label)
                standing = _with_advice(f"Against {against}", advised)
                line = Line(words, _TONES.get(label, ""), tool * name_tools, label, "", standing)
                lines.append(line.marked(carried))
    return lines or ([_unanswered(entries)] if entries else [])


def _with_advice(standing: str, advised: int) -> str:
    return ", ".join(filter(None, [standing, f"{advised} advised" if advised else ""]))


def _texts(entry: Entry) -> Iterator[Line]:
    lines = [
        Line(vote.label, "text", label=vote.label, standing=_describe_revision(vote.revised_from))
        for vote in entry.votes
        if vote.label not in NON_ANSWERS
    ]
    if guesses := [Guess(model, text or "Failed", None) for model, text in entry.predictions.items()]:
        lines = lines or [_unanswered([entry])]
        lines[-1].guesses = guesses
    yield from lines


def _describe_revision(first: str | None) -> str:
    return "" if first is None else f"Revised from “{first}”" if first else "Added as a revision"


def _unanswered(entries: list[Entry]) -> Line:
    return Line(spoken("abstain") if any(entry.votes for entry in entries) else "Not answered")


def _read_quotes(grid: Grid, entries: list[Entry]) -> dict[tuple[int, str], list[Quote]]:
    """By item and tag, with no tag for a label's own."""
    cited: dict[tuple[int, str], set[tuple[int, int]]] = defaultdict(set)
    for entry in entries:
        cited[entry.item, ""].update(entry.spans)
        for mark in (mark for vote in entry.votes for mark in vote.marks if mark.get("span")):
            cited[entry.item, mark["tag"]].add(tuple(mark["span"]))
    found = quote_spans([(item, sorted(spans)) for (item, _), spans in cited.items()])
    quotes = defaultdict(list, zip(cited, found, strict=True))
    ruled = [entry.item for entry in entries if entry.status == Status.ADJUDICATED and entry.origin]
    sharing = Sharing(ruled)
    rulings = Ruling.objects.filter(item__in=among(sharing.ids), action=Ruling.Action.RULE).order_by("pk")
    typed = dict(sharing.spread(rulings.values_list("item", "page_quotes"))) if ruled and grid.source == REVIEW else {}
    for entry in entries:
        if entry.label and entry.origin:
            on_pages = typed.get(entry.item, [quote for vote in entry.votes for quote in vote.page_quotes])
            for text, page in dict.fromkeys((quote.get("text", ""), quote["page"]) for quote in on_pages):
                quotes[entry.item, ""].append({"text": text, "page": page})
    return quotes
