"""Labels and statuses as people read them, on screens and in downloads."""

from evaluations.schemes.status import Status

STATUS_WORDS: dict[str, str] = {
    Status.OPEN: "Waiting for answers",
    Status.SINGLE: "One reviewer",
    Status.AGREED: "Agreed",
    Status.PENDING: "Pending",
    Status.ADJUDICATED: "Ruled",
}
_SPOKEN = {"abstain": "Can't judge", "unreadable": "Unreadable"}


def spoken(label: object) -> str:
    """A label as people read it: `not_located` becomes "Not located"."""
    if isinstance(label, list | tuple):
        return ", ".join(map(spoken, label)) or "None"
    words = _SPOKEN.get(str(label), str(label).replace("_", " "))
    return words[:1].upper() + words[1:]
