"""The log's entries in words.

Before unblinding, a sentence holds only the details that its pattern names. Any other detail, such as a typed
reason or a case's key, could name something hidden, and is added only afterwards.
"""

from collections import defaultdict
from collections.abc import Mapping
from string import Formatter

from evaluations.models import Event, Exposure

DID = {
    "act redone": "agreed, while still blind, with: {what}",
    "audit downloaded": "downloaded the audit",
    "backup taken": "backed up the whole site, with all that is hidden in this study",
    "baseline fitted": "fitted a baseline",
    "case excluded": "excluded a case",
    "case restored": "restored a case",
    "case returned": "returned a practice or check case to ordinary work",
    "case set aside": "set a case aside as a {use} case",
    "cases assigned": "assigned cases to {name}: {cases} in all",
    "cases picked": "added cases to the sample: {cases} in all",
    "cases taken back": "took back the cases assigned to {name}",
    "changes downloaded": "downloaded the changes from {old} to {new}",
    "decision signed": "signed decision {number}",
    "decision terms changed": "changed the decision's {terms}",
    "decision downloaded": "downloaded decision {number}",
    "document replaced": "replaced a case's document",
    "export downloaded": "downloaded the study's export",
    "exported": "exported the study",
    "families merged": "merged families",
    "imported": "imported data",
    "invitation accepted": "accepted an invitation",
    "invitation made": "invited the account {name} as {role}",
    "invitation withdrawn": "withdrew the invitation to {name}",
    "link made": "made a sign-in link for {name}",
    "log downloaded": "downloaded this log",
    "look-alikes dismissed": "dismissed a group of look-alikes",
    "look-alikes restored": "restored a group of look-alikes",
    "mapping approved": "approved a mapping from {source} to {target}",
    "mapping discarded": "discarded a mapping from {source}",
    "mapping written": "wrote a mapping from {source} to {target}",
    "masking accepted": "accepted the names that are masked",
    "masking changed": "changed the names that are masked",
    "member deactivated": "deactivated {name}",
    "member set": "gave {name} the role {role}",
    "merged across a seal": "chose to merge sealed cases with cases that are not sealed",
    "member signed out": "closed every earlier way into the account of {name}",
    "practice asked": "asked {name} to take the practice round",
    "practice excused": "let {name} start without passing the practice round",
    "probe added": "added a probe",
    "probe removed": "removed a probe",
    "protocol changed": "changed the study's settings",
    "question added": "added the question {question}",
    "question changed": "changed the question {question}, now at version {version}",
    "question removed": "removed the question {question}",
    "quota set": "set the quota of {name} to {quota}",
    "reference set downloaded": "downloaded reference set {set}",
    "reference set frozen": "froze reference set {set}",
    "report downloaded": "downloaded report {number} as {format}",
    "sample drawn": "drew a sample of outputs",
    "sample dropped": "dropped the sample",
    "scorer defined": "defined a scorer",
    "scorer removed": "removed a scorer",
    "scorer run": "ran a scorer",
    "seal lifted": "lifted a seal",
    "split sealed": "sealed a split",
    "splits made": "made new splits",
    "seat freed": "freed the seat that {name} held",
    "study closed": "closed the study",
    "study copied": "copied the study",
    "study launched": "launched the study",
    "study paused": "paused the study",
    "study reopened": "reopened the study",
    "study resumed": "resumed the study",
    "study started": "created the study",
    "suggestions chosen": "chose the model whose suggestions are shown",
    "tag checked": "checked an output tagged {tag}",
    "team rules changed": "set the quota to {quota}, the pass mark to {pass_mark} and checks to 1 in {check_every}",
    "trial cases reassigned": "reassigned cases in trial {trial}",
    "trial ended": "ended trial {trial}",
    "trial started": "started trial {trial}",
}
SAW = {
    "answers": "saw colleagues' answers to a case",
    "feedback": "saw the right answers to a practice case",
    "look_alike": "saw that a case resembles another",
    "results": "opened the results",
    "suggestions": "saw the suggestions for a case",
    "unblinded": "unblinded",
}


def of_event(event: Event, unblinded: bool) -> str:
    pattern = DID.get(event.action, f"is on record for: {event.action.replace('_', ' ')}")
    detail = {name: "none" if value is None else value for name, value in event.detail.items()}
    named = {name for _, name, _, _ in Formatter().parse(pattern)}
    rest = {name: value for name, value in detail.items() if name not in named}
    return _ended(pattern.format_map(defaultdict(lambda: "unknown", detail)), rest if unblinded else {})


def of_exposure(seen: Exposure, unblinded: bool) -> str:
    """Which case it was would tell a blind admin who reviewed it."""
    detail = {
        "case": seen.case.key if seen.case and seen.kind != Exposure.Kind.UNBLINDED else "",
        "question": seen.item.question.key if seen.item else "",
        "reason": seen.reason,
    }
    return _ended(SAW.get(seen.kind, f"saw {seen.kind.replace('_', ' ')}"), detail if unblinded else {})


def _ended(words: str, detail: Mapping[str, object]) -> str:
    listed = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in detail.items() if value != "")
    return f"{words} ({listed})." if listed else f"{words}."
