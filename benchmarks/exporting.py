"""The peak memory of `blindreview export` must stay flat as a study grows. Each case has two simulated answers.

python -m benchmarks.exporting [CASES]
"""

import sys

from benchmarks.harness import Targets, peak_megabytes
from benchmarks.sites import call, new_site


def main(cases: int) -> None:
    targets, peaks = Targets(), []
    with new_site() as site:
        for size in (cases // 10, cases):
            call(site, "answered_study", f"s{size}", size)
            words = ["export", f"s{size}", str(site.folder / str(size))]
            peaks.append(peak_megabytes(f"Export of {size:,} cases", words, site.env))
    targets.at_most("Peak memory of an export ten times as large", peaks[1] / peaks[0], 1.25, "x")
    targets.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
