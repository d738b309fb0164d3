"""No refusal on a page, and no line of the log, shows an id, a field's internal name or a library's own words."""

import html
import re
from uuid import uuid4

import pytest
from django.db import transaction

from evaluations.blinding import exposures
from evaluations.models import Case
from evaluations.team.log import LogFilters, read_log
from tests.cast import D
from tests.sending.forms import told
from tests.sending.scenes import PAGES
from tests.sending.stage import Stage

UNPLAIN = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{32}"  # an id
    r"|[A-Za-z]_[A-Za-z]"  # a name in code
    r"|^[a-z][\w/]*(\.\d+\S*)?: "  # a field before its cause
    r"|Input should|Field required|should have at|should match|Value error|Hidden field"
    r"|\['|\{'|: (True|False|None)\b"  # a value as Python prints it
)
SHOWN = re.compile(r'<(\w+)[^>]* class="(?:notice error|refusal|errorlist|error)[^"]*"[^>]*>(.*?)</\1>', re.DOTALL)
PLUMBING = re.compile("csrfmiddlewaretoken|form-id|seen.*|next")


def refusals_in(reply):
    found = [text for level, text in told(reply) if level != "success"]
    if not reply.streaming and "json" not in reply.get("Content-Type", ""):
        found += [html.unescape(re.sub(r"<[^>]+>", "\n", text)) for _, text in SHOWN.findall(reply.text)]
    return {line.strip() for text in found for line in text.splitlines() if line.strip()}


def mistakes(filled):
    """Each field with a word in place of its value, and all of them blank, negative or naming nothing."""
    names = [name for name, value in filled.fields.items() if not (PLUMBING.fullmatch(name) or isinstance(value, dict))]
    yield from ({name: "very wrong"} for name in names[:3])
    for value in ("", "-1", str(uuid4())) if names else ():
        yield dict.fromkeys(names, value)


@pytest.mark.slow
def test_every_forms_refusals_and_log_lines_are_in_plain_words(make_study, settings, tmp_path):
    cast, refusals, logged = Stage.furnish(make_study, settings), set(), set()
    for route, scene in PAGES.items():
        # A script words the review screen's problems beside their questions, and the sign-in forms are a library's.
        if route.startswith(("work-", "account_")):
            continue
        with transaction.atomic():
            stage = Stage(make_study, *cast, tmp_path)
            filled = scene(stage)
            for typed in mistakes(filled):
                with transaction.atomic():
                    lines = refusals_in(filled.send(**typed))
                    # What someone typed may be said back to them.
                    refusals |= {(route, line.replace(max(typed.values()) or "\0", "…")) for line in lines}
                    transaction.set_rollback(True)
            filled.send()
            for admin in cast[0].user.memberships.filter(role="admin", active=True, study__state="open"):
                exposures.unblind(admin)
                logged |= {("log", line.sentence) for line in read_log(admin, LogFilters()).results}
            transaction.set_rollback(True)
    assert len(refusals) > 60
    assert len(logged) > 40
    assert sorted(each for each in refusals | logged if UNPLAIN.search(each[1])) == []


def test_a_page_words_a_problem_whose_field_the_api_keeps(make_team):
    team = make_team(reviewers=1)
    team.ann.answer(D)
    exposures.unblind(team.ada.member)
    case = str(Case.objects.get().uid)

    def said(address, **fields):
        team.ada.pages.cookies.pop("messages", None)
        return refusals_in(team.ada.pages.post(f"/s/study/people/{address}", fields))

    assert said("rules", pass_mark="most") == {"Pass mark: give a whole number."}
    assert said("assign", name="ann", case=case) == {"The case has no free seat that ann can take."}
    assert said("assign", name="ann", keys="c0") == {"“c0”: the case has no free seat that ann can take."}
    [problem] = team.ada.api("POST", "{study}/team/assign", {"name": "ann", "cases": [case]}).json()["problems"]
    assert problem["field"] == case
