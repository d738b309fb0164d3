"""The bytes that a browser with an empty cache receives for a review page whose case is one sentence."""

from benchmarks.harness import Targets
from benchmarks.sites import call, join, new_site
from tests.services.pages import chromium


def main() -> None:
    with new_site() as site:
        call(site, "open_study", "study", 10)
        [member] = join(site, "study", "simulated")
        with site.server, chromium() as browser:
            context = browser.new_context()
            context.add_cookies([{"name": "sessionid", "value": member.http.cookies["sessionid"], "url": site.url}])
            page, finished = context.new_page(), []
            page.on("requestfinished", lambda request: finished.append(request))
            page.goto(f"{site.url}/s/study/review/", wait_until="networkidle")
            page.get_by_text("The parcel came").wait_for()
            sizes = [request.sizes() for request in finished]
    received = sum(each["responseHeadersSize"] + each["responseBodySize"] for each in sizes)
    targets = Targets()
    targets.at_most(f"A cold review page, in {len(sizes)} requests", received / 1000, 150, " kB")
    targets.finish()


if __name__ == "__main__":
    main()
