"""What can happen in a study, and the one function that says that it did.

What people saw is no event: `blinding.exposures` logs that.
"""

from enum import StrEnum, unique
from functools import partial
from typing import Any, Self

from django.db import transaction
from django.dispatch import Signal

from evaluations.models import Event, Reviewer, Study
from evaluations.studies.stopping import ask_for_look

# Sent after the commit, with an `EventKey` as its sender, and `study`, `actor` and `detail`. A receiver runs inside
# the request, so it must be quick, and `detail` can hold what is hidden from the actor's colleagues.
emitted = Signal()


@unique
class EventKey(StrEnum):
    """The key that is stored, the phrase that names the event in exports and notices, and its sentence in the log.

    Keys and phrases never change. A sentence names only the details that a blind admin may read.
    """

    phrase: str
    sentence: str

    def __new__(cls, key: str, phrase: str = "", sentence: str = "") -> Self:
        member = str.__new__(cls, key)
        member._value_, member.phrase, member.sentence = key, phrase, sentence
        return member

    # With no sentence, an event stays out of the log. These have rows of their own, and would drown the rest.
    ASSIGNMENT_LOCKED = "assignment.locked"
    OBJECTION_MADE = "objection.made"
    RULING_MADE = "ruling.made"

    ACT_REDONE = "act.redone", "act redone", "agreed, while still blind, with: {what}"
    ANSWERS_DISCARDED = "answers.discarded", "answers discarded", "discarded the answers of {name}"
    ANSWERS_RESTORED = "answers.restored", "answers restored", "counted the answers of {name} again"
    AUDIT_DOWNLOADED = "audit.downloaded", "audit downloaded", "downloaded the audit"
    BACKUP_TAKEN = "backup.taken", "backup taken", "backed up the whole site, with all that is hidden in this study"
    BASELINE_FITTED = "baseline.fitted", "baseline fitted", "fitted a baseline"
    CASE_EXCLUDED = "case.excluded", "case excluded", "excluded a case"
    CASE_RESTORED = "case.restored", "case restored", "restored a case"
    CASE_RETURNED = "case.returned", "case returned", "returned a practice or check case to ordinary work"
    CASE_SET_ASIDE = "case.set_aside", "case set aside", "set a case aside as a {use} case"
    CASES_ASSIGNED = "cases.assigned", "cases assigned", "assigned cases to {name}: {cases} in all"
    CASES_PICKED = "cases.picked", "cases picked", "added cases to the sample: {cases} in all"
    CASES_SENT_BACK = "cases.sent_back", "cases sent back", "sent cases back for a second review: {cases} in all"
    CASES_TAKEN_BACK = "cases.taken_back", "cases taken back", "took back the cases assigned to {name}"
    CHANGES_DOWNLOADED = "changes.downloaded", "changes downloaded", "downloaded the changes from {old} to {new}"
    DATA_IMPORTED = "data.imported", "imported", "imported data"
    DECISION_DOWNLOADED = "decision.downloaded", "decision downloaded", "downloaded decision {number}"
    DECISION_SIGNED = "decision.signed", "decision signed", "signed decision {number}"
    DECISION_TERMS_CHANGED = "decision_terms.changed", "decision terms changed", "changed the decision's {terms}"
    DOCUMENT_REPLACED = "document.replaced", "document replaced", "replaced a case's document"
    DUE_DATE_SET = "due_date.set", "due date set", "set the due date to {due}"
    EXPORT_DOWNLOADED = "export.downloaded", "export downloaded", "downloaded the study's export"
    FAMILIES_MERGED = "families.merged", "families merged", "merged families"
    FAMILIES_MERGED_ACROSS_SEAL = (
        "families.merged_across_seal",
        "merged across a seal",
        "chose to merge sealed cases with cases that are not sealed",
    )
    IMPORT_UNDONE = "import.undone", "import undone", "undid import {number}"
    INVITATION_ACCEPTED = "invitation.accepted", "invitation accepted", "accepted an invitation"
    INVITATION_MADE = "invitation.made", "invitation made", "invited the account {name} as {role}"
    INVITATION_WITHDRAWN = "invitation.withdrawn", "invitation withdrawn", "withdrew the invitation to {name}"
    JOIN_LINK_CHANGED = "join_link.changed", "join link changed", "gave a join link a cap of {people}, until {until}"
    JOIN_LINK_MADE = "join_link.made", "join link made", "made a join link with a cap of {people}"
    JOIN_LINK_REVOKED = "join_link.revoked", "join link revoked", "revoked a join link"
    LINK_MADE = "link.made", "link made", "made a sign-in link for {name}"
    LOG_DOWNLOADED = "log.downloaded", "log downloaded", "downloaded this log"
    LOOK_ALIKES_DISMISSED = "look_alikes.dismissed", "look-alikes dismissed", "dismissed a group of look-alikes"
    LOOK_ALIKES_RESTORED = "look_alikes.restored", "look-alikes restored", "restored a group of look-alikes"
    MAPPING_APPROVED = "mapping.approved", "mapping approved", "approved a mapping from {source} to {target}"
    MAPPING_DISCARDED = "mapping.discarded", "mapping discarded", "discarded a mapping from {source}"
    MAPPING_WRITTEN = "mapping.written", "mapping written", "wrote a mapping from {source} to {target}"
    MASKING_ACCEPTED = "masking.accepted", "masking accepted", "accepted the names that are masked"
    MASKING_CHANGED = "masking.changed", "masking changed", "changed the names that are masked"
    MEMBER_DEACTIVATED = "member.deactivated", "member deactivated", "deactivated {name}"
    MEMBER_SET = "member.set", "member set", "gave {name} the role {role}"
    MEMBER_SIGNED_OUT = "member.signed_out", "member signed out", "closed every earlier way into the account of {name}"
    PRACTICE_ASKED = "practice.asked", "practice asked", "asked {name} to take the practice round"
    PRACTICE_EXCUSED = "practice.excused", "practice excused", "let {name} start without passing the practice round"
    PROBE_ADDED = "probe.added", "probe added", "added a made-up test"
    PROBE_REMOVED = "probe.removed", "probe removed", "removed a made-up test"
    PROTOCOL_CHANGED = "protocol.changed", "protocol changed", "changed the study's settings"
    QUESTION_ADDED = "question.added", "question added", "added the question {question}"
    QUESTION_CHANGED = (
        "question.changed",
        "question changed",
        "changed the question {question}, now at version {version}",
    )
    QUESTION_REMOVED = "question.removed", "question removed", "removed the question {question}"
    QUOTA_SET = "quota.set", "quota set", "set the quota of {name} to {quota}"
    REFERENCE_SET_DOWNLOADED = "reference_set.downloaded", "reference set downloaded", "downloaded reference set {set}"
    REFERENCE_SET_FROZEN = "reference_set.frozen", "reference set frozen", "froze reference set {set}"
    REMINDER_SENT = "reminder.sent", "reminder sent", "reminded those with work left: {people} in all"
    REPORT_DOWNLOADED = "report.downloaded", "report downloaded", "downloaded report {number} as {format}"
    RESULTS_DOWNLOADED = "results.downloaded", "results downloaded", "downloaded the results grid as {format}"
    REVIEW_DECIDED = "review.decided", "review decided", "ended the review, since its result is decided"
    REVIEW_RESTARTED = "review.restarted", "review restarted", "started the review again"
    REVIEW_RESUMED = "review.resumed", "review resumed", "resumed the review after it had ended"
    ROWS_CORRECTED = "rows.corrected", "rows corrected", "replaced rows by corrected versions: {rows} in all"
    SAMPLE_DRAWN = "sample.drawn", "sample drawn", "drew a sample of outputs"
    SAMPLE_DROPPED = "sample.dropped", "sample dropped", "dropped the sample"
    SCORER_DEFINED = "scorer.defined", "scorer defined", "defined a scorer"
    SCORER_REMOVED = "scorer.removed", "scorer removed", "removed a scorer"
    SCORER_RUN = "scorer.run", "scorer run", "ran a scorer"
    SEAL_LIFTED = "seal.lifted", "seal lifted", "lifted a seal"
    SEAT_FREED = "seat.freed", "seat freed", "freed the seat that {name} held"
    SPLIT_SEALED = "split.sealed", "split sealed", "sealed a split"
    SPLITS_MADE = "splits.made", "splits made", "made new splits"
    STUDY_CLOSED = "study.closed", "study closed", "closed the study"
    STUDY_COPIED = "study.copied", "study copied", "copied the study"
    STUDY_EXPORTED = "study.exported", "exported", "exported the study"
    STUDY_LAUNCHED = "study.launched", "study launched", "launched the study"
    STUDY_PAUSED = "study.paused", "study paused", "paused the study"
    STUDY_REOPENED = "study.reopened", "study reopened", "reopened the study"
    STUDY_RESUMED = "study.resumed", "study resumed", "resumed the study"
    STUDY_STARTED = "study.started", "study started", "created the study"
    SUGGESTIONS_CHOSEN = "suggestions.chosen", "suggestions chosen", "chose the model whose suggestions are shown"
    TAG_CHECKED = "tag.checked", "tag checked", "checked an output tagged {tag}"
    TEAM_RULES_CHANGED = (
        "team_rules.changed",
        "team rules changed",
        "set the quota to {quota}, the pass mark to {pass_mark} and checks to 1 in {check_every}",
    )
    TRIAL_ENDED = "trial.ended", "trial ended", "ended trial {trial}"
    TRIAL_STARTED = "trial.started", "trial started", "started trial {trial}"
    TRIAL_CASES_REASSIGNED = "trial_cases.reassigned", "trial cases reassigned", "reassigned cases in trial {trial}"
    WEBHOOK_ADDED = "webhook.added", "webhook added", "added a webhook to {host}"
    WEBHOOK_REMOVED = "webhook.removed", "webhook removed", "removed a webhook"
    WORKER_JOINED = "worker.joined", "worker joined", "consented, and joined by a join link"
    WORKERS_DOWNLOADED = "workers.downloaded", "workers downloaded", "downloaded the list of workers"


def emit(study: Study, actor: Reviewer | None, key: EventKey, /, **detail: Any) -> None:
    """Log an event in the current transaction, if it has a sentence, and send `emitted` once that has committed.

    `actor` is None for the operator at the command line. A receiver's error is logged, and undoes nothing.
    """
    if key.sentence:
        Event.objects.create(study=study, actor=actor, action=key.value, detail=detail)
    if key != EventKey.ASSIGNMENT_LOCKED:
        ask_for_look(study)
    transaction.on_commit(partial(emitted.send_robust, key, study=study, actor=actor, detail=detail))
