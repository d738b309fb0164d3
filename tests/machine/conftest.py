import pytest

pytest.register_assert_rewrite("tests.machine.actions", "tests.machine.invariants")
