"""Time and peak memory of `blindreview audit` on synthetic documents, at a tenth of the size and at all of it.

python -m benchmarks.audit [DOCUMENTS]
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from random import Random
from string import ascii_lowercase

from benchmarks.harness import Targets, scratch_site

BOILERPLATE, OWN_WORDS = 50, 350
# Of every hundred documents, the last three are a copy, a near-copy and a template variant of the first three.
BLOCK = 100


def main(documents: int) -> None:
    targets, runs = Targets(), []
    with scratch_site() as scratch:
        for size in (documents // 10, documents):
            _simulate(f"s{size}", size)
            runs.append(_audit(f"s{size}", size, scratch, targets))
    targets.at_most("Time of an audit ten times as large", runs[1][0] / runs[0][0], 15, "x")
    targets.at_most("Its peak memory", runs[1][1], 2_000, " MB")
    targets.finish()


def _texts(size: int) -> Iterator[str]:
    """Words of Zipf frequency, after a paragraph that every document has."""
    random = Random(1)
    words = ["".join(random.choices(ascii_lowercase, k=random.randint(2, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    boilerplate = random.choices(words, k=BOILERPLATE)
    for _ in range(size // BLOCK):
        bodies = [random.choices(words, cum_weights=weights, k=OWN_WORDS) for _ in range(BLOCK - 3)]
        variant = [random.choice(words) if random.random() < 0.08 else word for word in bodies[2]]
        bodies += [bodies[0], bodies[1][:-10], variant[OWN_WORDS // 2 :] + variant[: OWN_WORDS // 2]]
        yield from (" ".join(boilerplate) + "\n" + " ".join(body) for body in bodies)


def _simulate(slug: str, size: int) -> None:
    """Written straight to the tables, since only the audit is measured. Every document has a label."""
    from evaluations.corpus.chunks import chunks
    from evaluations.models import Case, Document, Item, Question
    from evaluations.models.bulk import insert
    from evaluations.schemes.protocol import Protocol
    from evaluations.schemes.questions import read_scheme
    from evaluations.studies.lifecycle import create_study

    study = create_study(slug, slug, Protocol(), [read_scheme({"key": "q", "prompt": "Is it so?", "type": "evidence"})])
    shared = {"study": study.pk, "question": Question.objects.get(study=study).pk, "status": "agreed"}
    for chunk in chunks(enumerate(_texts(size))):
        insert(Document, ["text"], [(text,) for _, text in chunk], study=study.pk)
        ids = sorted(Document.everything.order_by("-pk").values_list("pk", flat=True)[: len(chunk)])
        cases = [
            (str(n), str(n), "test" if n % BLOCK >= 80 else "train", pk) for (n, _), pk in zip(chunk, ids, strict=True)
        ]
        insert(Case, ["key", "family", "split", "document"], cases, study=study.pk)
        case_ids = Case.everything.order_by("-pk").values_list("pk", flat=True)[: len(chunk)]
        insert(Item, ["case", "label"], [(pk, ("documented", "not_located")[pk % 2]) for pk in case_ids], **shared)


def _audit(slug: str, size: int, scratch: Path, targets: Targets) -> tuple[float, float]:
    """Gives CPU seconds, which other work on the machine does not inflate, and megabytes."""
    start = time.perf_counter()
    with (scratch / "audit.json").open("w+") as output:
        command = [sys.executable, "-m", "reviewapp", "audit", slug, "--format", "json"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        if status:
            sys.exit("The audit failed.")
        output.seek(0)
        found = json.load(output)
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    elapsed, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"Audit of {size:,} documents: {elapsed:.0f} s, {busy:.1f} s of CPU, {megabytes:.0f} MB", flush=True)
    for place, kind in enumerate(("duplicates", "near_duplicates", "templates")):
        planted = {frozenset((str(n + place), str(n + BLOCK - 3 + place))) for n in range(0, size, BLOCK)}
        targets.at_most(f"  {kind} missed or invented", len(planted ^ set(map(frozenset, found[kind]))), 0)
    return busy, megabytes


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
