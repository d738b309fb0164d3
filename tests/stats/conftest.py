import json

import pytest

from tests.shared import SHARED


@pytest.fixture(scope="session")
def vectors():
    path = SHARED / "methods" / "vectors.json"
    if not path.exists():
        pytest.skip("the ../shared folder of reference data is absent")
    return json.loads(path.read_text())
