import pytest

from tests.notifying.receiver import receiving


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]
    with receiving() as server:
        yield server
