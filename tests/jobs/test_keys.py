from importlib import import_module

import pytest

from evaluations.jobs.keys import CHANGES, JOBS, function_of, key_of


@pytest.mark.parametrize(("keys", "first"), [(JOBS, "job"), (CHANGES, "study")])
def test_every_key_leads_to_a_function_and_back(keys, first):
    for key in keys:
        function = function_of(key)
        assert (key_of(function), next(iter(function.__annotations__))) == (key, first)


def test_a_function_without_a_key_cannot_be_stored():
    with pytest.raises(LookupError, match="has no key"):
        key_of(function_of)


def test_stored_keys_stay():
    stored = import_module("evaluations.migrations.0009_stable_keys").FUNCTIONS.values()
    assert set(stored) <= JOBS.keys() ^ CHANGES.keys()
