"""No reviewer has received anything hidden."""

import re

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
