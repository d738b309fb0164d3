"""No frozen set, finished trial or signed record has changed."""

import json

from evaluations.models import ReferenceSet, SignOff, Trial
from tests.machine.registry import invariant


@invariant
def records_never_change(world):
    """The first and the newest of each kind, as an unblinded admin gets them."""
    own = {"study": world.study_id}
    paths = [
        *(f"references/v{each.number}.zip" for each in ends(ReferenceSet.objects.filter(**own))),
        *(f"decisions/{each.number}.html" for each in ends(SignOff.objects.filter(**own))),
        *(f"trials/{each.number}/results" for each in ends(Trial.objects.filter(**own, ended_at__isnull=False))),
    ]
    if not paths:
        return
    world.unblind()
    # A seal may keep a record back.
    if world.study.protocol.sealed:
        world.call("ada", "POST", "{study}/seal/lift", {"reason": "To compare."})
    for path in world.in_turn(paths):
        now = world.download("ada", f"{{study}}/{path}")
        now = json.loads(now) if path.endswith("results") else now
        assert world.memory.setdefault((world.study_id, path), now) == now, path


def ends(rows):
    ordered = list(rows.order_by("number"))
    return ordered[:1] + ordered[1:][-1:]
