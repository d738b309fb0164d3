"""The command `blindreview-client`."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from blindreview_client.client import Client
from blindreview_client.errors import BlindreviewError
from blindreview_client.study import Study

# As `blindreview check` has them. Every error is 1.
EXIT_CODES = {"passes": 0, "fails": 3, "lacks_evidence": 4}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.format_usage()}{message}\n")


def upload(study: Study, asked: argparse.Namespace) -> int:
    """Import files, and wait until they are in."""
    if bad := [each for each in asked.column if "=" not in each]:
        raise BlindreviewError(f'Write "{bad[0]}" with an equals sign, as in --column Body=text.')
    lines = study.upload(
        *asked.files,
        tool=asked.tool,
        columns=dict(each.rsplit("=", 1) for each in asked.column),
        origin=asked.origin,
        replace=asked.replace,
        accept_masking=asked.accept_masking,
        timeout=asked.timeout,
    )
    print("\n".join(lines))
    return 0


def wait(study: Study, asked: argparse.Namespace) -> int:
    """Wait until the review has ended."""
    print(f"The review is {study.wait(asked.timeout)}.")
    return 0


def check(study: Study, asked: argparse.Namespace) -> int:
    """Hold a tool against the decision rules. Exits 3 if it fails, and 4 if it lacks evidence. This unblinds you."""
    if not asked.unblind and (left := study.count_blind_work()):
        raise BlindreviewError(
            f"Checking unblinds the token's owner, who could then not do the reviews that they have left ({left:,}). "
            "Run `wait` first, or give --unblind."
        )
    study.unblind("blindreview-client check")
    found = study.check(asked.tool, asked.timeout)
    print(found)
    return EXIT_CODES[found.result]


def build_parser() -> Parser:
    parser = Parser(
        prog="blindreview-client", description="Use the site at BLINDREVIEW_URL with the token in BLINDREVIEW_TOKEN."
    )
    commands, own = parser.add_subparsers(required=True, metavar="COMMAND"), {}
    for run in (upload, wait, check):
        own[run] = command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        command.add_argument("slug", metavar="SLUG", help="The study.")
        command.add_argument("--timeout", type=float, metavar="SECONDS", help="Give up after this long.")
    add = own[upload].add_argument
    add("files", nargs="+", metavar="FILE", help="Logs, sheets, documents or folders.")
    add("--tool", metavar="NAME", help="Name the tool or version in these files.")
    add("--column", action="append", default=[], metavar="NAME=ROLE", help="Give a column's role. None hides it.")
    add("--origin", choices=("human", "model", "rule"), help="Who made the labels in these files.")
    add("--replace", action="store_true", help="Let a row that differs replace the earlier one.")
    add("--accept-masking", action="store_true", help="Accept the masking as it stands, so that the study opens.")
    add = own[check].add_argument
    add("--tool", metavar="NAME", help="By default the newest version, or with no baseline every tool.")
    add("--unblind", action="store_true", help="Go on even if you still have reviews to do.")
    return parser


def main(words: Sequence[str] | None = None) -> int:
    asked = build_parser().parse_args(words)
    try:
        with Client() as client:
            return int(asked.run(client.study(asked.slug), asked))
    except (BlindreviewError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
