"""Labels, statuses and settings as people read them, on screens and in downloads."""

from evaluations.schemes.status import Status

STATUS_WORDS: dict[str, str] = {
    Status.OPEN: "Waiting for answers",
    Status.SINGLE: "One reviewer",
    Status.AGREED: "Agreed",
    Status.PENDING: "Pending",
    Status.ADJUDICATED: "Ruled",
}
# The fields of forms and the log's details whose own names would puzzle, or whose problems need a subject.
SETTING_WORDS = {
    "budget": "Outputs to review",
    "check_every": "How often a check comes",
    "completion_url": "Completion address",
    "confirm": "The study's address",
    "declined_url": "Address without consent",
    "dropout": "Who drops out",
    "due": "Due date",
    "email": "E-mail",
    "examples_failed": "Examples that did not hold",
    "families": "How many cases",
    "families_fewer": "Families joined to others",
    "feedback": "Showing rulings to reviewers",
    "gap": "The gap that matters",
    "guess_tools": "Guessing the tools",
    "hourly_rate": "Cost of an hour of review or rework",
    "keys": "Case names",
    "max_drop": "Largest drop from the baseline",
    "max_failure_rate": "Highest share of failed runs",
    "max_rate": "Highest rate",
    "minor_edit_minutes": "Minutes for a minor edit",
    "model": "Model",
    "overlap": "Share of cases that get every reviewer",
    "pass_mark": "Pass mark",
    "primary": "Primary question",
    "probes": "Made-up tests",
    "review_on": "Date of re-evaluation",
    "reviewers": "Reviewers",
    "rewrite_minutes": "Minutes for a rewrite",
    "screened_out_url": "Address after failing practice",
    "seed": "Number for the random draw",
    "slug": "The study's address",
    "spans": "Cited passages",
    "stop": "End the review",
    "suggest_from": "Model that suggests",
    "text": "Text",
    "threshold": "Minimum score",
    "train_on": "Train on",
    "volume": "Runs to spread one-off costs over",
}
_SPOKEN = {"abstain": "Can't judge", "unreadable": "Unreadable"}


def spoken(label: object) -> str:
    """A label as people read it: `not_located` becomes "Not located"."""
    if isinstance(label, list | tuple):
        return ", ".join(map(spoken, label)) or "None"
    words = _SPOKEN.get(str(label), str(label).replace("_", " "))
    return words[:1].upper() + words[1:]
