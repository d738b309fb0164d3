import os
import subprocess
import sys

import pytest
from django.db import IntegrityError

from evaluations.models import Event, Study
from tests.services.pages import Visitor
from tests.services.processes import wait_for


@pytest.mark.parametrize("round", [1, 2])
def test_a_flush_empties_append_only_tables_and_leaves_them_guarded(transactional_db, round):
    assert not Event.objects.exists()
    Event.objects.create(study=Study.objects.create(slug="s", title="S"), action="made")
    with pytest.raises(IntegrityError, match="append-only"):
        Event.objects.all().delete()


def test_a_page_reports_errors_and_csp_violations(browser):
    visitor = Visitor(browser, allow="expected")
    page = visitor.context.new_page()
    page.evaluate("console.error('expected'); console.error('surprise')")
    page.set_content("""<meta http-equiv="Content-Security-Policy" content="default-src 'none'"><p style="top:0">""")
    wait_for(lambda: page.title() == "" and len(visitor.faults) >= 2)
    visitor.context.close()
    assert "surprise" in visitor.faults[0]
    assert "Content Security Policy" in visitor.faults[1]


@pytest.mark.parametrize(("ci", "outcome"), [("", "1 skipped"), ("true", "1 error")])
@pytest.mark.slow
def test_a_missing_program_skips_with_advice_and_fails_in_ci(ci, outcome):
    test = f"{__file__}::test_a_page_reports_errors_and_csp_violations"
    env = {**os.environ, "PATH": "", "CI": ci, "TEST_DATABASE": "sqlite"}
    done = subprocess.run([sys.executable, "-m", "pytest", "-rs", test], env=env, capture_output=True, text=True)
    assert (outcome in done.stdout, "apt-get install chromium" in done.stdout) == (True, True), done.stdout
    assert done.returncode == bool(ci)
