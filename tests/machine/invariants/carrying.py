"""An output that came later and reads as another has no review of its own."""

from tests.carrying.support import check_links
from tests.machine.registry import invariant


@invariant
def identical_outputs_share_one_review(world):
    check_links(world.study)
