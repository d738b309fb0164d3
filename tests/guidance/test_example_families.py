"""What becomes of the work that an example's family gains later."""

from evaluations.models import Item
from tests.cast import EVIDENCE, label


def test_a_later_question_goes_to_a_lead(make_team):
    team = make_team(labels=[label("c0", "x", "abstain")])
    [item] = team.lee.pending()
    team.lee.rule(item, label="not_located")
    team.lee.api("POST", f"items/{item['id']}/example")
    assert team.ada.api("POST", "{study}/questions", EVIDENCE | {"key": "later"}).status_code == 201
    assert (team.ann.next(), Item.objects.get(question__key="later").queue) == (None, "dispute")
