"""Inviting a list of people, as it is pasted."""

import pytest
from django.core import mail

from evaluations.models import User
from evaluations.team.pasted_people import read_people
from tests.sending.forms import contents, fill

BOTH = [("Ann Lee", "ann@example.org"), ("Bo", "bo@example.org")]
ADDRESSES = [("", "ann@example.org"), ("", "bo@example.org")]
NAMES = [("Ann Lee", ""), ("Bo", "")]
SURNAME_FIRST = [("Lee, Ann", "ann@example.org"), ("Bo", "bo@example.org")]


@pytest.mark.parametrize(
    ("pasted", "people"),
    [
        ("Ann Lee <ann@example.org>\r\n\r\nBo <BO@Example.org>\r\n", BOTH),
        ("To: Ann Lee <ann@example.org>, Bo <bo@example.org>,", BOTH),
        ("'Ann Lee' <mailto:ann@example.org>; Bo (bo@example.org);", BOTH),
        ("1. Ann\xa0Lee - ann@example.org\n• Bo: bo@example.org.", BOTH),
        ("Ann Lee\tann@example.org\nbo@example.org\tBo\n\t\n", BOTH),
        ("1\tAnn\tLee\tann@example.org\tResearch\n2\tBo\t\tbo@example.org\tSales", BOTH),
        ("\ufeffTeam\tE-mail\tFirst name\tLast name\nA\tann@example.org\tAnn\tLee\nB\tbo@example.org\tBo", BOTH),
        ("Name;Email address\nAnn Lee;ann@example.org\nBo;bo@example.org", BOTH),
        ('"Ann Lee","ann@example.org"\nbo@example.org,Bo', BOTH),
        ("ann@example.org\nAnn Lee <ANN@example.org>\nBo <bo@example.org>\nann  lee\nbo", BOTH),
        ("“Lee, Ann” <ann@example.org>, Bo <bo@example.org>", SURNAME_FIRST),
        ("Lee, Ann <ann@example.org>; Bo <bo@example.org>", SURNAME_FIRST),
        ('name,email\n"Lee, Ann",ann@example.org\nBo,bo@example.org', SURNAME_FIRST),
        ("ann@example.org bo@example.org", ADDRESSES),
        ("Email\nann@example.org;bo@example.org", ADDRESSES),
        ('"ann@example.org" <ann@example.org>, bo@example.org <bo@example.org>', ADDRESSES),
        ("ann@example.org\tbo@example.org", ADDRESSES),
        ('"Lee, Ann"', [("Lee, Ann", "")]),
        ("Names\nAnn Lee; Bo", NAMES),
        (
            "From: Ada <ada@example.org>\nSent: Monday, March 1, 2027 9:00 AM\nTo: Ann Lee <ann@example.org>\n"
            "Cc: Bo <bo@example.org>\nSubject: The next round\n of review",
            BOTH,
        ),
        ("To: Ann\n Lee <ann@example.org>, Bo <\nbo@example.org>", BOTH),
        ("An: =?UTF-8?Q?Ann_Lee?= <ann@example.org>; Bo <bo@example.org<mailto:bo@example.org>>", BOTH),
        ("ann@example.org (Ann Lee), bo@example.org (Bo)", BOTH),
        ("Here is the team:\nAnn Lee <ann@example.org>, and Bo <mailto:bo@example.org|bo@example.org>\n---", BOTH),
        ("Ann Lee\nann@example.org\n\nBo\nbo@example.org", BOTH),
        ("| Name | Email |\n|---|---|\n| Ann Lee | ann@example.org |\n| Bo | bo@example.org |", BOTH),
        ("Name    Email\nAnn Lee    ann@example.org\nBo    bo@example.org", BOTH),
        ("Name\tUsername\tEmail (work)\nAnn Lee\talee\tann@example.org\nBo\tb2\tbo@example.org", BOTH),
        ("Last name,First name,Name,Email\nLee,Ann,Ann Lee,ann@example.org\n,Bo,Bo,bo@example.org", BOTH),
        ("Address,Email,Your name\n1 High St,ann@example.org,Ann Lee\n2 Low St,bo@example.org,Bo", BOTH),
        ("1/2/2027 10:00\tAnn Lee\tann@example.org\n1/2/2027 10:05\tBo\tbo@example.org", BOTH),
        ("Spring team,\n,\n# Saved: today\nName,Email\nAnn Lee,ann@example.org\nBo,bo@example.org", BOTH),
        ("```csv\nName;Email\nAnn Lee;ann@example.org\nBo;bo@example.org\n```", BOTH),
        ("@Ann Lee @Bo", NAMES),
        ("Ann Lee and Bo", NAMES),
        ("Cy, Ann Lee, and Bo", [("Cy", ""), *NAMES]),
        ("Seán O'Neil <o'neil@example.org>", [("Seán O'Neil", "o'neil@example.org")]),
    ],
)
def test_the_ways_in_which_people_paste(pasted, people):
    found, problems = read_people(pasted)
    assert ([(each.name, each.address) for each in found], problems) == (people, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Cy <cy@example>", "not an e-mail address"),
        ("Cy <cy.example.org>", "not an e-mail address"),
        ("Cy\tcy.example.org", "needs one e-mail address"),
        ("Lee, Cy", "not clear how many"),
        ("Cy, Di, di@example.org", "not clear how many"),
        ("ann <other@example.org>", "another address in row 1"),
        ("Cy <ann@example.org>", "gives this address"),
        ("Thanks!", "does not look like a name"),
        ("Topic: the next round", "does not look like a name"),
        ("C\x07y", "control characters"),
    ],
)
def test_what_is_unclear_is_refused_by_its_line(line, cause):
    [problem] = read_people(f"Ann <ann@example.org>\n\n{line}")[1]
    assert (problem.row, cause in problem.cause) == (3, True)


def test_a_lone_name_with_a_comma_is_not_taken_for_two_people():
    people, [problem] = read_people("Lee, Ann")
    assert (people, "not clear how many" in problem.cause) == ([], True)


def test_a_cell_with_a_line_break_is_not_taken_for_two_people():
    people, problems = read_people('Name,Email\n"Ann\nLee",ann@example.org')
    assert (people, [each.row for each in problems]) == ([], [2, 3])


def test_a_role_is_known_through_a_slip_and_a_job_title_is_none():
    roles = {"Lead": "lead", "laed": "lead", "Viewers": "viewer", "Reviewer": "annotator", "Administrator": "admin"}
    roles |= dict.fromkeys(["PhD student", "Lawyer", "Translator", ""], "")
    found, _ = read_people("Name,Role\n" + "\n".join(f"Ann {number},{cell}" for number, cell in enumerate(roles)))
    assert [each.role for each in found] == list(roles.values())


def test_one_bad_line_invites_nobody_and_every_problem_is_named(make_team, settings):
    settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
    team = make_team()
    team.ada.api("PATCH", "{study}/members", {"name": team.bo.user.username, "active": False})
    User.objects.create(username="Dee")
    before = contents()
    people = "Zoe <zoe@example.org>\ndee\nBO\nEd <ed@>\nFay\tfay@example.org\tadmin\nADA <new@example.org>"
    reply = team.ada.api("POST", "{study}/members/list", {"people": people})
    assert [each["row"] for each in reply.json()["problems"]] == [2, 3, 4, 5, 6]
    assert (contents(), mail.outbox) == (before, [])


def test_a_list_mails_the_new_and_leaves_members_as_they_are(make_team, settings):
    settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
    team = make_team()
    User.objects.create(username="Dee")
    people = f"Zoe <zoe@example.org>\nyan@example.org\n{team.lee.user.username.upper()}\ndee"
    refused = fill(team.ada.pages, "/s/study/people/list", people=people).send()
    assert "Row 4: An account named" in refused.text
    assert fill(team.ada.pages, refused, existing="on").send().text.count("/join/") == 3
    assert [each.to for each in mail.outbox] == [["zoe@example.org"], ["yan@example.org"]]
    again = team.ada.api("POST", "{study}/members/list", {"people": people}).json()
    assert again == {"invited": [], "unchanged": ["Zoe", "yan@example.org", "lee", "Dee"]}
    assert team.lee.member.role == "lead"
