"""Tables and their constraints. The workflow lives in the layers above."""

from evaluations.models.accounts import ApiToken, SignInLink, User
from evaluations.models.audits import Audit, Crossing, Dismissal, Examined, LookAlikes, Mapping, Opening
from evaluations.models.corpus import (
    Batch,
    Case,
    Correction,
    Document,
    Item,
    ModelRun,
    Output,
    Passage,
    PastEntry,
    Picture,
    Prediction,
    ScannedPage,
)
from evaluations.models.decisions import Act, SignOff, TagCheck, Terms
from evaluations.models.guesses import Guess
from evaluations.models.guidance import Advice, ExampleCase, GuidanceVersion, Message
from evaluations.models.jobs import Job, PendingChange
from evaluations.models.judgments import Answer, Exposure, Origin, Ruling
from evaluations.models.notifications import Delivery, Muted, Notification, Webhook
from evaluations.models.receipts import Receipt
from evaluations.models.references import ArchivePart, Copy, Export, FrozenItem, ReferenceSet
from evaluations.models.remarks import Remark
from evaluations.models.reports import Overview, Prunable, Snapshot
from evaluations.models.scoring import Placement, Probe, ProbeVerdict, Sample, Scorer
from evaluations.models.studies import Event, Question, Reviewer, Role, Study
from evaluations.models.team import Exercise, NamedSeat, Offer
from evaluations.models.trials import Lookup, Trial, TrialItem, TrialSeat
from evaluations.models.uploads import Upload, WaitingRow
from evaluations.models.work import Assignment, Bar, FirstReviewer, Task
from evaluations.models.workers import JoinLink, Worker
