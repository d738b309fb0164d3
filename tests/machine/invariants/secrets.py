"""No reviewer has received anything hidden."""

import re

from evaluations.models import Case, Exposure, Output, Snapshot
from tests.machine.contents import HIDDEN, SUGGESTED, note_by
from tests.machine.registry import invariant
from tests.machine.world import ROLES


@invariant
def nothing_hidden_was_sent(world):
    while world.received:
        name, path, text = world.received.pop()
        assert not re.findall(f".{{,40}}{HIDDEN}.{{,40}}", text, re.IGNORECASE), (name, path)
        # A trial shows suggestions beside the case, with its search.
        in_trial = '"aids": {' in text or '"aids":{' in text or "data-search-at" in text
        assert SUGGESTED not in text or path.endswith("/suggestions") or in_trial, (name, path)
        if not path.startswith(("items/", "messages/", "{study}/inbox")):
            assert not any(note_by(other) in text for other in ROLES if other != name), (name, path)


@invariant
def what_came_after_an_unblinding_is_hidden(world):
    """An admin sees results only if they unblinded after the last addition, and else only the reports from before."""
    own = {"study": world.study_id}
    look = Exposure.objects.filter(**own, reviewer__name="ada", kind="unblinded").order_by("at").last()
    # An imported copy has all its rows from one import.
    if look is None or look.batch_id:
        return
    later = (model.with_exercises.filter(**own, batch__created_at__gt=look.at) for model in (Case, Output))
    added = [at for rows in later for at in rows.values_list("batch__created_at", flat=True)]
    assert world.call("ada", "GET", "{study}/unblinding")["unblinded"] == (not added)
    if added:
        listed = [each["number"] for each in world.call("ada", "GET", "{study}/reports")["results"]]
        assert not Snapshot.objects.filter(**own, number__in=listed, at__gt=min(added))
