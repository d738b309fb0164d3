"""The folder of reference data beside the checkout, which some tests read in place."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the ../shared folder of reference data is absent")
