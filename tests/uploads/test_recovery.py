"""An upload whose job dies after its rows have appeared still says what it added."""

import pytest
from django.utils import timezone

from evaluations.jobs.runner import run
from evaluations.models import Case, Job, Task, Upload
from tests.cast import write_study
from tests.jobs.running import run_due
from tests.uploads.support import confirm, founder, post, send, zipped

pytestmark = pytest.mark.django_db


class Killed(BaseException):
    pass


def kill(*arguments):
    raise Killed


def summary_after_dying_in(step):
    job = Job.objects.last()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step, kill)
        with pytest.raises(Killed):
            run(job.pk)
    Job.objects.filter(pk=job.pk).update(leased_until=timezone.now())
    run_due()
    assert (Case.objects.count(), Task.objects.count()) == (2, 2)
    return Upload.objects.get().outcome["lines"][0]


@pytest.mark.parametrize("step", ["evaluations.importers.run.follow_up_import", "evaluations.uploads.workflow._finish"])
def test_files_for_a_study(stored_files, step):
    ada = founder()
    confirm(ada, send(ada, {"a.txt": "A.", "b.txt": "B."}))
    assert (summary_after_dying_in(step), stored_files()) == (f'Added 2 cases to "{ada.slug}".', [])


def test_a_zipped_study(tmp_path):
    files = {path.name: path.read_bytes() for path in write_study(tmp_path, cases=2).iterdir()}
    assert post(founder(), "uploads", {"study.zip": zipped(files)}).status_code == 202
    assert (
        summary_after_dying_in("evaluations.importers.run.follow_up_import")
        == 'Created the study "study" with 2 cases.'
    )
