import pytest

from evaluations.models import studies


@pytest.fixture(autouse=True)
def one_seed(monkeypatch):
    """So that two studies are shuffled alike."""
    monkeypatch.setattr(studies.secrets, "randbits", lambda _: 2026)
