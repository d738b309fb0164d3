"""A site under load, and what must hold of it whatever is done to its processes."""

import json
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from random import Random
from secrets import token_hex

import httpx

from evaluations.jobs.runner import CRASHED
from tests.cast import TEXT, N, write_study
from tests.services.processes import wait_for
from tests.services.sites import COMMAND

REVIEWERS = 4
CASES = 1_000


class Drill:
    def __init__(self, site, inspector):
        self.site, self.inspector, self.random = site, inspector, Random(7)
        # The note of each acknowledged lock, by assignment.
        self.acknowledged = {}
        # The status of each failed request, or 0 where no reply came.
        self.failures = Counter()
        self.imports, self.cut_short = 0, set()
        self.stopped = threading.Event()
        self.tokens = self.ask("set_up", self._folder("study", "000"), REVIEWERS)

    def ask(self, *call):
        print(json.dumps(call), file=self.inspector.stdin, flush=True)
        return json.loads(self.inspector.stdout.readline())

    def _folder(self, slug, prefix):
        cases = [{"case": f"{prefix}-{number}", "text": f"{TEXT} {prefix} {number}"} for number in range(CASES)]
        return str(write_study(self.site.folder, slug=slug, cases=cases, suggestions="never"))

    def queue_jobs(self):
        """A freeze and an import. Every fourth import goes into the study under review, and the rest make new ones."""
        self.imports += 1
        prefix = f"{self.imports:03}"
        self.ask("queue_jobs", self._folder("study" if self.imports % 4 == 1 else prefix, prefix), prefix)

    def get_busy(self):
        """Return at a random moment soon after an import has started, with reviewers locking."""

        def attempts():
            return sum(job["attempts"] for job in self.ask("jobs") if job["key"])

        self.see_reviewing()
        before = attempts()
        self.queue_jobs()
        wait_for(lambda: attempts() > before, pause=0.25)
        self.stopped.wait(self.random.uniform(0.1, 1.5))

    def see_reviewing(self):
        wanted = len(self.acknowledged) + 2 * REVIEWERS
        wait_for(lambda: len(self.acknowledged) >= wanted)

    def review(self, token):
        """As a careful client does: what was not acknowledged is sent again, unchanged."""
        options = {"headers": {"Authorization": f"Token {token}"}, "timeout": 90, "trust_env": False}
        with httpx.Client(base_url=f"{self.site.url}/api/v1/", **options) as client:
            sheet = None
            while not self.stopped.wait(0.25):
                if sheet := sheet or self._post(client, "studies/study/next"):
                    note = token_hex(100)
                    body = {"answers": [{**N, "note": note}], "next": True}
                    if reply := self._post(client, f"assignments/{sheet['id']}/lock", body):
                        self.acknowledged[sheet["id"]], sheet = note, reply["next"]

    def _post(self, client, path, body=None):
        while True:
            try:
                reply = client.post(path, json=body)
                if reply.is_success:
                    return reply.content and reply.json()
                self.failures[reply.status_code] += 1
            except httpx.TransportError:
                self.failures[0] += 1
            if self.stopped.wait(0.3):
                return None

    def check(self):
        acknowledged = self.acknowledged.copy()
        state = self.ask("state")
        assert acknowledged.items() <= dict(state["answers"]).items(), "An acknowledged answer was lost"
        assert len(dict(state["answers"])) == len(state["answers"]) == state["locked"], "An answer was stored twice"
        assert state["wrong_seats"] == 0, "A case was over-assigned"
        assert (set(state["cases"].values()), state["empty_studies"]) == ({CASES}, 0), "An import is half visible"
        self.cut_short.update(state["cut_short"])
        return state

    def finish(self, expected_failures):
        """Wait for every job, check everything, and print what happened."""
        self.see_reviewing()
        self.stopped.set()
        wait_for(lambda: all(job["state"] in ("done", "failed") for job in self.ask("jobs")), 600, pause=1)
        state = self.check()
        done = [job for job in state["jobs"] if job["state"] == "done"]
        errors = Counter(job["error"] for job in state["jobs"] if job["state"] == "failed")
        assert not {"", CRASHED} & set(errors), "A job failed for no reason, or by a fault in its code"
        assert all(state["cases"][job["key"]] == state["tasks"][job["key"]] == CASES for job in done if job["key"])
        assert state["sets"] == sum(job["function"] == "reference_set.freeze" for job in done)
        assert set(self.failures) <= expected_failures
        print(
            f"\n{len(self.acknowledged)} locks acknowledged and kept; failed requests by status: {dict(self.failures)};"
            f" {len(self.cut_short)} imports seen unfinished; {len(done)} jobs done,"
            f" {sum(job['attempts'] > 1 for job in done)} of them run again; failed jobs: {dict(errors)}"
        )


@contextmanager
def under_load(site):
    code = "from tests.faults.inside import answer_questions; answer_questions()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "manage", "shell", "-v0", "-c", code], env=site.env, **pipes) as inspector:
        drill = Drill(site, inspector)
        threads = [threading.Thread(target=drill.review, args=[token]) for token in drill.tokens]
        for thread in threads:
            thread.start()
        try:
            yield drill
        finally:
            drill.stopped.set()
            for thread in threads:
                thread.join()
