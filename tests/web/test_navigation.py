import re

from django.db import connection
from django.template import RequestContext, Template
from django.test.utils import CaptureQueriesContext

from tests.jobs.running import run_due


def tabs(person, page="work/"):
    return re.findall(r'class="tab"[^>]*>([^<]+)', person.pages.get(f"/s/study/{page}").text)


def menu(person):
    return re.findall(r'/?">\s*<b>([^<]+)', re.sub(r'class="has-tab">', ">", person.pages.get("/s/study/").text))


def test_each_role_starts_with_the_simple_path(make_team):
    team = make_team()
    assert tabs(team.ann, "") == ["Overview", "Review", "My work"]
    assert tabs(team.lee, "") == ["Overview", "People", "Review", "Disagreements", "Results"]
    assert tabs(team.ada, "") == ["Overview", "Set-up", "People", "Review", "Disagreements", "Results", "Report"]


def test_the_menu_has_only_what_applies(make_team):
    team = make_team()
    assert menu(team.ann) == []
    assert menu(team.lee) == ["My work", "Inbox", "Reference sets", "Audit", "Notifications"]
    assert menu(team.ada) == ["My work", "Inbox", "Reference sets", "Scorers", "Audit", "Notifications"]


def test_the_open_page_and_a_feature_in_use_get_a_tab(make_team):
    team = make_team()
    team.lee.api("POST", "{study}/audit")
    run_due()
    assert tabs(team.lee) == ["Overview", "People", "Review", "My work", "Disagreements", "Results", "Audit"]


def test_the_tabs_cost_an_annotator_no_query_and_a_lead_one(make_team):
    team = make_team()
    for person, expected in ((team.ann, 0), (team.lee, 1)):
        request = person.pages.get("/s/study/review/").wsgi_request
        with CaptureQueriesContext(connection) as queries:
            Template('{% include "parts/tabs.html" %}').render(RequestContext(request))
        assert len(queries) == expected
