"""A study's verdicts, worked out from its folder's rows as docs/methods.md says. None of it is the product's."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from math import floor
from typing import NamedTuple

from tests.verdicts import plain_rules as rules
from tests.verdicts.plain_rules import Row, mean

NO_ANSWER = ("abstain", "unreadable")
SEVERITIES = ("minor", "major", "critical")
CHANGES = ("improved", "regressed", "unchanged", "unknown")
HALF = Fraction(1, 2)
VOTES = {"win": 1, "tie": HALF, "none": HALF, "loss": 0}


class Entry(NamedTuple):
    """An item, a run or a case. `begun` is None if nothing in it is for people to judge."""

    value: Fraction | None
    lowest: Fraction
    highest: Fraction
    open: bool = False
    begun: bool | None = None


MISSING = Entry(None, 0, 1)


def certain(value, begun=None):
    return Entry(value, value, value, begun=begun)


def averaged(entries):
    """Each column's mean over the entries that have it. None stands for an entry that is left out."""
    entries = [entry for entry in entries if entry]
    if not entries:
        return None
    judged = [entry.begun for entry in entries if entry.begun is not None]
    columns = (mean(entry[column] for entry in entries) for column in range(3))
    return Entry(*columns, any(entry.open for entry in entries), any(judged) if judged else None)


def exact(number):
    return Fraction(str(number))


def sides(vote):
    return (vote["tool"], vote["run"]), (vote["other_tool"], vote["other_run"])


def share_of(flags, otherwise):
    return mean(flags) if flags else otherwise


class Plain:
    def __init__(self, study):
        self.study, contents = study, study.contents
        self.question, self.rules, self.seats = contents["questions"][0], contents["decision"], contents["reviewers"]
        cases = [row for row in contents["cases"] if row["case"] not in study.excluded]
        self.family = {row["case"]: row["deal_order"] for row in sorted(cases, key=lambda row: row["deal_order"])}
        self.fields = self.question.get("fields", [None])
        self.tools = sorted({row["tool"] for row in contents["outputs"]})
        self.runs, self.answers, self.rulings = defaultdict(list), defaultdict(list), {}
        for row in contents["outputs"]:
            self.runs[row["case"], row["tool"]].append(row)
        for row in contents["labels"]:
            item = row["question"], row["case"], row["tool"], row["run"], row.get("field")
            if row.get("stage") == "ruling":
                self.rulings[item] = row["label"]
            else:
                self.answers[(row["question"], row["case"]) if "other_tool" in row else item].append(row)

    # Items

    def scored(self, label):
        question = self.question
        if question["type"] == "choice":
            return int(label in question["pass"])
        if question["type"] == "tags":
            return int(not label)
        share = (exact(label) - question["min"]) / (question["max"] - question["min"])
        return 1 - share if question.get("better") == "lower" else share

    def conflict(self, labels):
        if self.question["type"] == "scale":
            return bool(labels) and max(labels) - min(labels) > (self.question["max"] - self.question["min"]) / 4
        return len(set(labels)) > 1

    def counted(self, values, answers):
        """A vote or a list of tags, with these values among this many answers."""
        short = answers < (1 if self.study.finished else self.seats)
        if short or len(values) < answers:
            return Entry(mean(values), 0, 1, short, bool(values) or not short)
        return certain(mean(values), True)

    def item(self, run, field):
        key = self.question["key"], run["case"], run["tool"], run["run"], field
        if key in self.rulings:
            return certain(self.scored(self.rulings[key]), True)
        answers = [row["label"] for row in self.answers[key]]
        labels = [label for label in answers if label not in NO_ANSWER]
        values = [self.scored(label) for label in labels]
        entry = self.counted(values, len(answers))
        if self.question["type"] == "tags":
            return entry
        pending, rating = len(labels) < len(answers) or self.conflict(labels), self.question["type"] == "scale"
        if entry.lowest < entry.highest:
            value = mean(values) if pending and rating else None
            return entry._replace(value=value, begun=value is not None or not entry.open)
        if pending:
            return (
                Entry(mean(values), min(values), max(values), begun=True) if rating else Entry(None, 0, 1, begun=True)
            )
        return entry

    @cached_property
    def one_winner_a_screen(self):
        winners = defaultdict(set)
        for row in self.study.contents["labels"]:
            if "other_tool" in row and row["label"] in ("win", "loss"):
                tool, number = sides(row)[row["label"] == "loss"]
                [run] = (run for run in self.runs[row["case"], tool] if run["run"] == number)
                winners[row["reviewer"], row["case"]].add(run["text"])
        return all(len(texts) == 1 for texts in winners.values())

    def vote(self, one, other, strict):
        """The item on two outputs, as the first one's score. A `strict` one takes a rejection as a loss at worst."""
        rows = self.answers[self.question["key"], one["case"]]
        first, second = ((run["tool"], run["run"]) for run in (one, other))
        given, losses, voted_on = {}, defaultdict(set), set()
        for row in rows:
            left, right = sides(row)
            voted_on |= {left, right}
            if (left, right) == (first, second):
                given[row["reviewer"]] = row["label"]
            if (left, right) == (second, first):
                given[row["reviewer"]] = {"win": "loss", "loss": "win"}.get(row["label"], row["label"])
            if row["label"] in ("win", "loss"):
                winner, loser = (left, right) if row["label"] == "win" else (right, left)
                losses[row["reviewer"], winner].add(loser)
        for (reviewer, _), losers in losses.items():
            if {first, second} <= losers and self.one_winner_a_screen:
                given.setdefault(reviewer, "tie")
        voters = Counter(frozenset(sides(row)) for row in rows)
        identical = one["text"] == other["text"]
        if not given and ({first, second} <= voted_on or max(voters.values(), default=0) >= self.seats):
            return certain(HALF, True) if identical else None
        labels = [label for label in given.values() if label not in NO_ANSWER]
        entry = self.counted([VOTES[label] for label in labels], len(given))
        if identical:
            return entry._replace(value=entry.value and HALF, lowest=HALF, highest=HALF)
        if strict and entry.lowest == entry.highest:
            return entry._replace(lowest=mean(0 if label == "none" else VOTES[label] for label in labels))
        return entry

    # Cases

    def outputs(self, case, tool):
        return [run for run in self.runs[case, tool] if "text" in run]

    def graded(self, case, tool):
        return self.averaged(
            certain(0) if "error" in run else self.averaged(self.item(run, each) for each in self.fields)
            for run in self.runs[case, tool]
        )

    def averaged(self, entries):
        """Once the study is finished, what nobody began has left the plan."""
        entries = [entry for entry in entries if entry]
        begun = any(entry.begun for entry in entries)
        return averaged(entry for entry in entries if not (self.study.finished and begun and entry.begun is False))

    def against(self, case, tool, rival, strict):
        ours, theirs = self.outputs(case, tool), self.outputs(case, rival)
        met = self.averaged(self.vote(one, other, strict) for one, other in product(ours, theirs))
        if ours and theirs and not met:
            return None
        row = averaged(
            met if "text" in one and "text" in other else certain(HALF + HALF * (("text" in one) - ("text" in other)))
            for one, other in product(self.runs[case, tool], self.runs[case, rival])
        )
        return row._replace(value=None) if met and met.value is None else row

    # Tables

    def spread(self, cases, share):
        """These cases in that share of their families, evenly spaced along the stored order."""
        places = sorted({self.family[case] for case in cases})
        taken = [place for n, place in enumerate(places) if floor((n + 1) * share + HALF) > floor(n * share + HALF)]
        return {case for case in cases if self.family[case] in taken}

    def in_step(self, cases, entries):
        """Which of these cases, which need no review, count so far beside the entries that do."""
        own = {case: entry.begun for case, entry in entries.items() if entry.begun is not None}
        beside_begun = share_of([begun for case, begun in own.items() if self.progress[case]], 1)
        overall = share_of(list(own.values()), share_of(list(self.progress.values()), 1))
        counting = self.spread([case for case in cases if self.progress.get(case)], beside_begun)
        return counting | self.spread([case for case in cases if case not in self.progress], overall)

    def paced(self, entries):
        """A row that is not begun has no value, and once the study is finished it leaves the plan."""
        failed = [case for case, entry in entries.items() if entry.begun is None]
        reached = self.in_step(failed, entries) | {case for case, entry in entries.items() if entry.begun}
        if self.study.finished:
            return {case: entry for case, entry in entries.items() if case in reached}
        return {case: entry if case in reached else entry._replace(value=None) for case, entry in entries.items()}

    def with_missing(self, tool, rows, entries):
        missing = [case for case in self.family if not self.runs[case, tool]]
        return rows | dict.fromkeys(self.in_step(missing, entries) if self.study.finished else missing, MISSING)

    @cached_property
    def progress(self):
        """For each case that has an item, whether any is begun."""
        found = defaultdict(bool)
        for tool in self.tools:
            for case, entry in self.unpaced(tool).items():
                if entry.begun is not None:
                    found[case] |= entry.begun
        return dict(found)

    def table(self, entries):
        return [Row(self.family[case], *entries[case][:4]) for case in self.family if case in entries]

    def shared(self, tool, rival):
        return [case for case in self.family if self.runs[case, tool] and self.runs[case, rival]]

    def meetings(self, tool, rival, strict=False):
        return {case: self.against(case, tool, rival, strict) for case in self.shared(tool, rival)}

    def contest(self, tool, rival, strict=False):
        """Forfeits count in no larger a share of cases than the two tools meet in."""
        entries = self.meetings(tool, rival, strict)
        forfeits = [case for case, entry in entries.items() if entry and entry.begun is None]
        met = share_of([entry is not None for case, entry in entries.items() if case not in forfeits], 1)
        dropped = set(forfeits) - self.spread(forfeits, met)
        return self.paced({case: entry for case, entry in entries.items() if entry and case not in dropped})

    def over_rivals(self, tool, against):
        each = [against(rival) for rival in self.tools if rival != tool]
        rows = {case: averaged(entries.get(case) for entries in each) for case in self.family}
        return {case: entry for case, entry in rows.items() if entry}

    def unpaced(self, tool):
        if self.question["type"] == "preference":
            return self.over_rivals(tool, lambda rival: self.meetings(tool, rival))
        return {case: self.graded(case, tool) for case in self.family if self.runs[case, tool]}

    def entries(self, tool, strict=False):
        unpaced = self.unpaced(tool)
        if self.question["type"] == "preference":
            rows = self.over_rivals(tool, lambda rival: self.contest(tool, rival, strict))
        else:
            rows = self.paced(unpaced)
            items = [
                self.item(run, each) for case in unpaced for run in self.outputs(case, tool) for each in self.fields
            ]
            if items and all(item.value is None for item in items):
                rows = {case: entry._replace(value=None) for case, entry in rows.items()}
        return self.with_missing(tool, rows, unpaced)

    def lead(self, tool, rival):
        return self.table(self.leads(tool, rival))

    def against_baseline(self, tool, baseline):
        missing = [case for case in self.family if self.runs[case, baseline] and not self.runs[case, tool]]
        theirs = {} if self.question["type"] == "preference" else self.entries(baseline)
        leads = self.leads(tool, baseline)
        for case in self.in_step(missing, self.unpaced(tool)) if self.study.finished else missing:
            other = theirs.get(case, MISSING)
            leads[case] = Entry(None, -other.highest, 1 - other.lowest, False)
        return self.table(leads)

    def identical(self, case, tool, rival):
        texts = [sorted(run.get("text", "") for run in self.runs[case, each]) for each in (tool, rival)]
        return texts[0] == texts[1]

    def changes(self, tool, baseline):
        """How each case that either ran on has changed."""
        leads = self.leads(tool, baseline)
        for case in (case for case in self.family if self.runs[case, tool] or self.runs[case, baseline]):
            _, lowest, highest, *_ = leads.get(case, (None, -1, 1))
            if self.identical(case, tool, baseline) or lowest == highest == 0:
                yield "unchanged"
            else:
                yield "improved" if lowest > 0 else "regressed" if highest < 0 else "unknown"

    def leads(self, tool, rival):
        if self.question["type"] == "preference":
            rows = self.contest(tool, rival)
            return {
                case: Entry(*(None if each is None else 2 * each - 1 for each in entry[:3]), entry.open)
                for case, entry in rows.items()
            }
        ones, others, leads = self.entries(tool), self.entries(rival), {}
        for case in self.shared(tool, rival):
            if case in ones and case in others:
                one, other = ones[case], others[case]
                value = None if None in (one.value, other.value) else one.value - other.value
                leads[case] = Entry(
                    value, one.lowest - other.highest, one.highest - other.lowest, one.open or other.open
                )
                if self.identical(case, tool, rival):
                    leads[case] = leads[case]._replace(value=value and 0, lowest=0, highest=0)
        return leads

    # Rules

    def threshold(self, tool):
        threshold, scale = self.rules["threshold"], self.question["type"] == "scale"
        table = self.table(self.entries(tool, strict=True))
        if scale:
            return rules.threshold_result(table, self.scored(threshold), rules.mean_limits)
        return rules.threshold_result(table, exact(threshold), rules.proportion_limits)

    def gate(self, tool, gate):
        checks = set()
        for run in (run for case in self.family for run in self.outputs(case, tool)):
            for row in self.answers["errors", run["case"], tool, run["run"], None]:
                if row["label"] in NO_ANSWER:
                    checks.add(self.study.checks[run["text"]])
                for mark in row.get("marks", []):
                    severity = SEVERITIES.index(mark.get("severity", "critical"))
                    if mark["tag"] == gate["tag"] and severity >= SEVERITIES.index(gate["severity"]):
                        checks.add(self.study.checks[run["text"]])
        if checks - {"dismissed"}:
            return "fails" if "confirmed" in checks else "lacks_evidence"
        table = _Judged(self.study).errors(tool)
        return (
            "passes" if rules.look_is_due(table) and rules.rate_is_within(table, gate["max_rate"]) else "lacks_evidence"
        )

    def failure_rate(self, tool):
        shares = {case: mean("error" in run for run in self.runs[case, tool]) for case in self.family}
        table = self.table({case: MISSING if share is None else certain(share) for case, share in shares.items()})
        limit = exact(self.rules["max_failure_rate"])
        if mean(row.lowest for row in table) > limit:
            return "fails"
        return "passes" if rules.rate_is_within(table, limit) else "lacks_evidence"

    # The figures, in the report's units

    def verdicts(self):
        """The figures that `studies.figures_of` reads from a report, and the methods by which claims hold."""
        low, width = self.question.get("min", 0), self.question.get("max", 1) - self.question.get("min", 0)
        sign = -1 if self.question.get("better") == "lower" else 1

        def in_points(share):
            return None if share is None else float(low + width * (share if sign > 0 else 1 - share))

        figures, methods = {}, set()
        for tool in self.tools:
            table = self.table(self.entries(tool))
            figures["score", tool] = in_points(mean(row.value for row in table))
            ends = [in_points(mean(row[column] for row in table)) for column in (2, 3)]
            figures["least", tool], figures["most", tool] = ends[::sign]
            figures["threshold", tool], how = self.threshold(tool)
            methods |= {(figures["threshold", tool], *sorted(how))}
            figures["gate", tool] = self.gate(tool, *self.rules["gates"])
            figures["failure_rate", tool] = self.failure_rate(tool)
        baseline = self.rules["baseline"]
        for tool in (tool for tool in self.tools if tool != baseline):
            changes = Counter(self.changes(tool, baseline))
            figures |= {(change, tool): changes[change] for change in CHANGES}
            figures["drop", tool], how = rules.drop_result(
                self.against_baseline(tool, baseline), exact(self.rules["max_drop"]) / width
            )
            methods |= {(f"drop {figures['drop', tool]}", *sorted(how))}
        leads = {pair: self.lead(*pair) for pair in combinations(self.tools, 2)}
        won = rules.wins(leads, self.tools)
        for pair, table in leads.items():
            lead = mean(row.value for row in table)
            figures["difference", *pair] = None if lead is None else float(sign * width * lead)
            figures["beats", *pair] = next((side[0] for side in (pair, pair[::-1]) if side in won), None)
        gap = exact(self.rules["gap"]) / width if "gap" in self.rules else Fraction(1, 10)
        figures["state",], figures["winner",] = rules.outcome(leads, self.tools, won, gap)
        return figures, methods | {("beats", *sorted(how)) for how in won.values()}


class _Judged(Plain):
    """For a gate with no tag standing: a judged output is free of the error, and failed runs are left out."""

    def __init__(self, study):
        super().__init__(study)
        self.question, self.fields = {"key": "errors", "type": "tags"}, [None]
        # A lead has looked at each output that a reviewer could not judge.
        for item, rows in self.answers.items():
            self.answers[item] = [row | {"label": []} for row in rows]

    def scored(self, label):
        return 0

    def graded(self, case, tool):
        return self.averaged(self.item(run, None) for run in self.outputs(case, tool))

    def unpaced(self, tool):
        return {case: entry for case, entry in super().unpaced(tool).items() if entry}

    def errors(self, tool):
        return self.table(self.entries(tool))
