"""Real servers and a real browser, started by the tests that need them."""
