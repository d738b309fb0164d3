"""Lock-and-next must not slow down as a study grows, even for a reviewer who is far ahead of the others.

python -m benchmarks.dealing [CASES ...]
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from benchmarks.harness import Targets
from benchmarks.sites import Member, call, join, medians, new_site
from tests.services.stores import running_postgresql

SMALL = 1_000
ROUNDS = 60
MOST_AHEAD = 70_000
# A look reads the whole study in the job process, as a report does.
MOST_WITH_LOOKS = 100_000


def main(sizes: list[int]) -> None:
    targets = Targets()
    measure("SQLite", dict, sizes, targets)
    with running_postgresql(fsync=True) as server:
        measure("PostgreSQL", lambda: {"DATABASE_URL": server.new_database()}, sizes, targets)
    targets.finish()


def measure(database: str, settings: Callable[[], dict[str, str]], sizes: list[int], targets: Targets) -> None:
    def compare(who: str, members: Sequence[Member], slots: str = "") -> None:
        for member in members:
            member.next()
        small, *others = medians([partial(member.submit, slots=slots) for member in members], ROUNDS)
        for size, large in zip(sizes[1:], others, strict=False):
            what = f"{database}, {who}: {small:.1f} ms at {SMALL:,} cases, {large:.1f} ms at {size:,}; ratio"
            targets.at_most(what, large / small, 1.5)

    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        sites = {size: stack.enter_context(new_site(**settings())) for size in sizes}
        list(pool.map(lambda size: call(sites[size], "open_study", "study", size), reversed(sizes)))
        ahead, behind = zip(*pool.map(lambda site: join(site, "study", "ahead", "behind"), sites.values()), strict=True)
        for site in sites.values():
            stack.enter_context(site.server)
        compare("at the start", ahead)
        leads = {size: min(size * 7 // 10, MOST_AHEAD) for size in sizes}
        list(pool.map(lambda size: call(sites[size], "get_ahead", "study", "ahead", leads[size]), sizes))
        compare("far ahead", ahead)
        compare("far behind", behind)
        looked_at = [size for size in sizes if size <= MOST_WITH_LOOKS]
        list(pool.map(lambda size: call(sites[size], "stopping_study", "stopping", size), looked_at))
        compare("with overlap and stopping", [join(sites[size], "stopping", "alone")[0] for size in looked_at], "AB")


if __name__ == "__main__":
    main([SMALL, *(map(int, sys.argv[1:]) if sys.argv[1:] else (100_000, 1_000_000))])
