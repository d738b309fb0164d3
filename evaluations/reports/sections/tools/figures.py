"""The figures of tools, and of the decision rules."""

from typing import Literal

from pydantic import Field

from evaluations.conversations.parts import Part
from evaluations.reports.sections.models.figures import PairResult
from evaluations.reports.values import Figures, LinkedCount, LinkedEstimate, Number, Range
from evaluations.schemes.decision import Costs, Rules
from evaluations.stats.estimate import Estimate
from evaluations.stats.verdicts import Result
from evaluations.stats.winner import State
from evaluations.studies.acts import LateAct


class Band(Figures):
    """One step of a tool's results, from the worst to the best."""

    label: str
    count: int
    passes: bool | None
    """Null unless the question is a choice."""
    rows: str


class TagCount(LinkedCount):
    severities: dict[str, LinkedCount]


class ToolScores(Figures):
    """One tool on one question.

    Where a section does not compare tools it has only `score`. A pool adds the next four fields, a question those
    up to `no_intervention`, and the comparison's own question the rest.
    """

    score: Estimate
    """The mean of its rows in the table of verdicts. Its `n` counts cases."""
    score_bounds: Range | None = None
    """The least and the most that it can become."""
    score_bounds_interval: Range | None = None
    rows: str = ""
    scored_rows: str = ""
    """Those on the cases that its score rests on."""
    unjudged: int = 0
    unjudged_rows: str = ""
    spared: int = 0
    """Its items that nobody will be asked about, since it was beaten or the review is decided."""
    pending: int = 0
    failed_runs: int = 0
    won_by_default: int = 0
    """For a preference, the times that its output met a rival's failed run."""
    distribution: list[Band] = []
    tags: dict[str, TagCount] = {}
    by_field: dict[str, LinkedEstimate] = {}
    no_intervention: Estimate | None = None
    """The share of outputs with every field right."""
    by_kind: dict[str, LinkedEstimate] = {}
    by_round: dict[str, LinkedEstimate] = {}
    by_run: dict[str, LinkedEstimate] = {}
    run_spread: float | None = None
    """The mean gap from a case's worst run to its best."""


class ToolPairs(Figures):
    """How a question scores tools, and every pair of them. A pool has no counts of cases."""

    measure: str
    """`mean_rating`, `pass_rate`, `win_rate` or `untagged_rate`."""
    range: Range
    better: Literal["higher", "lower"] | None
    pairs: list[PairResult]
    cases: int = 0
    reviewed_cases: int = 0
    """Those that wait for no answer."""
    rejected_cases: int = 0
    """Those on which every voter picked none of the outputs."""


class QuestionTools(Figures):
    tools: dict[str, ToolScores]
    """From the best down."""
    tool_comparison: ToolPairs | None
    winner: str | None
    """Null unless the question is primary and the rule is met."""


class FailedRun(Figures):
    case: str
    run: str
    error: str


class CostParts(Figures):
    """For one run. A part that is not known is null."""

    price: Number | None
    review: Number | None
    rework: Number | None
    one_off: Number | None


class Cost(Figures):
    """What an accepted output costs."""

    parts: CostParts
    rework_minutes: float | None
    one_off_total: Number | None
    volume: Number
    accepted: Estimate
    accepted_on: str
    """The question that says what is accepted."""
    per_accepted: float | None
    per_accepted_interval: tuple[float | None, float | None]


class GivenTag(Figures):
    tag: str
    severity: str | None


class WorstOutput(Figures):
    row: str
    """An id for `GET reports/N/rows/ID`."""
    case: str
    run: str
    score: Number
    prompt: str
    text: str
    parts: list[Part]
    """Its steps and pictures, as ranges in `text`."""
    render: str
    """How the study draws its outputs."""
    tags: list[GivenTag]
    notes: list[str]


class ToolFacts(Figures):
    """What a tool is, what it was run on, and how its service behaved."""

    version: str | None
    settings: str | None
    outputs: int
    cases: int
    missing_cases: int
    runs_per_case: tuple[int, int]
    rows: str
    failures: Estimate
    first_failures: list[FailedRun]
    abstention: LinkedEstimate
    median_seconds: float | None
    p95_seconds: float | None
    price: float | None
    """The mean cost of the `priced` runs."""
    priced: int
    review_seconds: float | None
    cost: Cost
    worst: list[WorstOutput]


class RestsOn(Figures):
    """How the winner beat its closest rival, with both tools' `scores` on the cases that they shared by then."""

    method: Literal["final_look", "betting"]
    cases: int
    families: int
    added_since: int
    shared_cases: int
    scores: dict[str, Estimate]


class MoreCases(Figures):
    """The further cases and families that would show a true `gap`. Both are null if no practical number would."""

    gap: Number
    assumed: bool
    """Whether the rules name no gap."""
    planned: bool
    """False if they are only enough to reach the fewest families that can give a verdict."""
    families: int | None
    cases: int | None


class WhoWins(Figures):
    state: State
    winner: str | None


class EarlierVerdict(WhoWins):
    """The verdict among the `tools` that there were before a later version came."""

    tools: list[str]


class WinnerMoved(Figures):
    """The acts made after unblinding that change who wins."""

    acts: list[LateAct]
    with_acts: WhoWins = Field(alias="with")
    without: WhoWins


class Round(Figures):
    round: str
    cases: int
    rows: str


class Lean(Figures):
    share: Estimate
    flagged: bool


class Bias(Figures):
    """How often the output shown first, and the longer output, was judged better on one question."""

    position: Lean
    length: Lean
    question: str | None


class Blinding(Figures):
    """Whether reviewers could tell the tools apart."""

    index: Number | None
    right: Estimate
    dont_know: Number | None
    chance: float
    flagged: bool


class ToolVerdict(WhoWins):
    reason: str | None
    """Why there is no winner."""
    rests_on: RestsOn | None
    more_cases: MoreCases | None
    late_acts: WinnerMoved | None
    earlier: list[EarlierVerdict]
    """Oldest first."""
    winner_before_late_rulings: str | None
    """The winner without any act made after unblinding."""
    primary_edited_after_unblinding: bool


Standing = Literal["better", "worse", "too_close", "undecided"]


class VersionChanges(Figures):
    """One tool against the baseline. The four changes count every case that either of them ran on."""

    improved: LinkedCount
    regressed: LinkedCount
    unchanged: LinkedCount
    unknown: LinkedCount
    new_errors: LinkedCount
    """The cases on which a lead confirmed a gate's tag for this tool and not for the baseline."""
    verdict: Standing
    added_since: int
    """The cases that came after it was shown to be better or worse."""
    score: Estimate
    """Like `baseline_score` and the `difference` from it, on the cases that both attempted."""
    baseline_score: Estimate
    difference: Estimate


class AgainstBaseline(Figures):
    """Every other tool against the baseline, on the comparison's question."""

    tool: str
    order: list[str]
    """All the tools as they came."""
    newest: list[str]
    """Those that came last, without the baseline."""
    tools: dict[str, VersionChanges]


class Comparison(ToolVerdict):
    """The tools side by side."""

    question: str
    """The one that is shown first."""
    primary: str | None
    """The question that may name a winner."""
    primary_chosen_by: str | None
    """The `rules`, the `study`, or its being the `only` one."""
    tools: dict[str, ToolFacts]
    baseline: AgainstBaseline | None
    costs: Costs
    kinds: list[str]
    missing_kinds: list[str]
    rounds: list[Round]
    bias: Bias
    blinding: Blinding | None
    """Null if nobody guessed."""


class RuleTest(Figures):
    """One rule applied to one tool."""

    rule: str
    result: Result
    text: str
    rows: str | None
    more_cases: int | None
    """About how many would settle it."""


class ResultMoved(Figures):
    """The acts made after unblinding that change a tool's result."""

    acts: list[LateAct]
    with_acts: Result = Field(alias="with")
    without: Result


class ToolResult(Figures):
    result: Result
    tests: list[RuleTest]
    late_acts: ResultMoved | None


class RulesVersion(Figures):
    """One version of the rules in words, with what it `added` to the one before and what it `dropped`."""

    by: str | None
    at: str
    after_unblinding: bool
    statements: list[str]
    added: list[str]
    dropped: list[str]


class Decision(Figures):
    """Each tool against the decision rules."""

    rules: Rules
    history: list[RulesVersion]
    """Oldest first."""
    changed_after_unblinding: bool
    set_blind_for: list[str]
    """Where they were changed after unblinding: the later tools whose results had not been seen by then."""
    tools: dict[str, ToolResult]

    def were_set_late_for(self, tool: str) -> bool:
        return self.changed_after_unblinding and tool not in self.set_blind_for
