import pytest

from evaluations.corpus import batches
from evaluations.errors import Conflict, NotFound
from evaluations.importers.folder import import_folder
from evaluations.importers.recovery import sweep_imports
from evaluations.models import Answer, Batch, Case, Item, Job, Study, Task
from evaluations.process_locks import process_lock
from evaluations.references.freeze import freeze_set
from evaluations.studies.lifecycle import find_study
from tests.cast import label, write_study
from tests.importers.support import row_counts, statuses
from tests.jobs.running import run_due

pytestmark = pytest.mark.django_db

LABELS = [label("c1", "xi", "documented"), label("c1", "yu", "documented")]
LAST_STEP = "Preparing the review"
KILLED = """
import os
from evaluations.importers.folder import import_folder
import_folder({folder!r}, progress=lambda rows, message: message == {step!r} and os._exit(0))
"""


class Cancelled(Exception):
    pass


def sweep():
    sweep_imports()
    run_due()
    Job.objects.all().delete()


def at_last_step(action):
    return lambda rows, message: message == LAST_STEP and action()


def test_nothing_is_visible_until_the_last_step(make_team, tmp_path):
    team, seen = make_team(), []
    team.ann.next(), team.bo.next()

    def look():
        seen.append((Case.objects.count(), Item.objects.count(), Answer.objects.count(), team.cy.next()))
        seen.append((Case.everything.count(), Answer.everything.count()))

    import_folder(write_study(tmp_path, cases=3, labels=LABELS), progress=at_last_step(look))
    assert seen == [(1, 1, 0, None), (3, 2)]
    assert statuses(team.study) == {"open": 2, "agreed": 1}
    assert team.cy.next()["case"]["text"].endswith("(2)")


def test_a_new_study_cannot_be_found_until_it_is_whole(tmp_path):
    with pytest.raises(NotFound):
        import_folder(write_study(tmp_path), progress=at_last_step(lambda: find_study("study")))
    assert row_counts() == {}


def test_cancelling_leaves_the_study_as_it_was(make_study, tmp_path):
    def cancel():
        raise Cancelled

    make_study()
    before = row_counts()
    with pytest.raises(Cancelled):
        import_folder(write_study(tmp_path, cases=3, labels=LABELS), progress=at_last_step(cancel))
    assert row_counts() == before


def test_an_import_that_lives_is_not_swept_however_silent(make_study, tmp_path):
    make_study()
    assert import_folder(write_study(tmp_path, cases=3), progress=at_last_step(sweep)).added["cases"] == 2


def test_a_second_import_waits_for_the_first_and_can_be_cancelled(make_study, tmp_path):
    def cancel(rows, message):
        raise Cancelled(message)

    def second():
        with pytest.raises(Cancelled, match="Waiting for another import"):
            import_folder(write_study(tmp_path, cases=5), progress=cancel)

    make_study()
    import_folder(write_study(tmp_path, cases=3), progress=at_last_step(second))
    assert Case.objects.count() == 3


def test_an_import_whose_batch_was_discarded_writes_no_more(make_study, tmp_path):
    make_study()
    before = row_counts()
    with pytest.raises(Conflict, match="stopped"):
        import_folder(
            write_study(tmp_path, cases=3, labels=LABELS),
            progress=at_last_step(lambda: batches.discard_batch(Batch.objects.get(visible=False))),
        )
    assert row_counts() == before


def test_a_freeze_waits_for_an_import_to_settle_and_finishes_one_that_died(make_study):
    def cancel(done, total):
        raise Cancelled

    study = make_study(cases=2, labels=LABELS)
    Item.everything.update(status="open")
    Batch.objects.update(settled=False)
    with process_lock("import study", wait=False), pytest.raises(Cancelled):
        freeze_set(study, None, cancel)
    assert statuses(study) == {"open": 2}
    assert freeze_set(study, None).number == 1
    assert statuses(study) == {"open": 1, "agreed": 1}


def test_the_sweep_finishes_an_import_that_died_once_visible(make_study):
    study = make_study(cases=2, labels=LABELS)
    Task.objects.all().delete()
    Item.everything.update(status="open")
    Study.objects.update(state="importing")
    Batch.objects.update(settled=False)
    sweep()
    assert (find_study("study").state, statuses(study), Task.objects.count()) == ("open", {"open": 1, "agreed": 1}, 2)


@pytest.mark.slow
def test_the_command_recovers_from_a_killed_import_and_exports(idle_site, tmp_path):
    folder = write_study(tmp_path, cases=3, labels=LABELS)
    idle_site.run("manage", "check")
    idle_site.python(KILLED.format(folder=str(folder), step=LAST_STEP))
    refused = idle_site.run("export", "study", str(tmp_path / "out"), check=False)
    assert (refused.returncode, refused.stderr) == (1, 'There is no study with the slug "study".\n')
    assert idle_site.run("import", str(folder)).stdout == 'Created the study "study" with 3 cases, 2 labels.\n'
    idle_site.run("export", "study", str(tmp_path / "out"))
    assert len((tmp_path / "out/labels.jsonl").read_text().splitlines()) == 2
