import pytest

from tests.browser.review_page import ReviewPage, sign_in


@pytest.fixture
def open_review(live_server, new_page):
    """`open_review(team.ann)` gives that person's review screen. `clock` puts Playwright in charge of its time."""

    def open_for(person, clock=False, **options):
        page = new_page(**options)
        if clock:
            page.clock.install()
        sign_in(page, live_server.url, person.user)
        page.goto(f"{live_server.url}/s/{person.slug}/review/")
        return ReviewPage(page)

    return open_for
