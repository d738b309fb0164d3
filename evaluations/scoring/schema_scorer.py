"""The JSON Schema scorer."""

import json
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import regex

from evaluations.schemes.scorers import JsonSchema
from evaluations.scoring.verdicts import ScorerInput, Verdict, pass_fail_verdict

CHECK_SECONDS = 2
_FENCED = regex.compile(r"(?s)```\w*+\s*+(.*)```")


def unfenced(text: str) -> str:
    """Take off the Markdown code block in which models often wrap JSON."""
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


class SchemaJudge:
    """Keeps one `schema_process` for all the outputs, and starts another after one has ended itself."""

    def __init__(self, method: JsonSchema) -> None:
        self._schema = method.source
        self._process: Popen[str] | None = None

    def __call__(self, subject: ScorerInput) -> Verdict:
        lines = [unfenced(subject.answer)]
        if self._process is None:
            command = [sys.executable, "-P", str(Path(__file__).with_name("schema_process.py")), str(CHECK_SECONDS)]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True)
            lines.insert(0, self._schema)
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(*map(json.dumps, lines), sep="\n", file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            self.close()
            return Verdict(error=f"The check did not finish within {CHECK_SECONDS} seconds.")
        passed, words = json.loads(reply)
        return Verdict(error=words) if passed is None else pass_fail_verdict(subject, passed, words)

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None
