import pytest

from evaluations.models import Case, Event
from tests.audits.corpus import audited, case
from tests.jobs.running import run_due


@pytest.fixture
def team(make_team):
    """The copies a and b lie across the seal, and c and d within it."""
    splits = {"a": "dev", "b": "Test", "c": "Test", "d": "Test"}
    return make_team(sealed=["test"], cases=[case(key, key < "c", split=split) for key, split in splits.items()])


def families():
    run_due()
    return "".join(Case.objects.order_by("key").values_list("family", flat=True))


def test_only_a_merge_across_the_seal_is_refused_until_it_is_chosen(team):
    addresses = [f"{{study}}/audit/groups/{group['id']}/merge" for group in audited(team.lee)]
    refused = [address for address in addresses if team.lee.api("POST", address).status_code == 409]
    assert (len(refused), families()) == (1, "abcc")
    assert team.lee.api("POST", refused[0], {"across_seal": True}).status_code < 300
    assert families() == "aacc"
    assert Event.objects.filter(action="families.merged_across_seal", actor=team.lee.member).count() == 1


def test_merging_all_copies_warns_a_blind_lead_without_naming_the_split(team):
    audited(team.lee)
    warning = team.lee.pages.post("/s/study/audit/duplicates/merge")
    assert (warning.status_code, families()) == (409, "abcd")
    assert "1 of these 2 merges would join sealed cases" in warning.text
    assert "Test" not in warning.text
    team.lee.pages.post("/s/study/audit/duplicates/merge", {"across_seal": "yes"})
    assert families() == "aacc"
