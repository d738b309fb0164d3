"""Peak memory must follow the bytes of one batch, and a small file must not be able to claim much.

python -m benchmarks.memory [DOCUMENTS]
"""

import csv
import json
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SENTENCE, Targets, peak_megabytes
from benchmarks.sites import new_site
from tests.formats import expanding
from tests.services.sites import Site

DOCUMENT_BYTES = 500_000
LIMIT, CAP = 400, 1 << 30
STUDY = 'slug = "{}"\ntitle = "Long documents"\n[[questions]]\nkey = "q"\nprompt = "It is signed"\ntype = "evidence"\n'


def main(count: int) -> None:
    targets = Targets()
    for form in ("files", "csv", "jsonl", "json"):
        with new_site() as site:
            folder = write_study(site.folder / "in", form, count)
            measure(targets, site, f"Import of {count:,} documents as {form}", "import", folder)
            if form == "files":
                measure_stored_study(targets, site, folder)
    with new_site() as site:
        for tool, write in LOGS.items():
            log = write(site.folder, count)
            what = f"Import of a {log.stat().st_size / 1e6:.0f} MB {tool} log"
            measure(targets, site, what, "import", log, "--study", tool.lower(), "--origin", "model")
            log.unlink()
    with new_site() as site:
        measure_expanding_files(targets, site)
    targets.finish()


def measure(targets: Targets, site: Site, what: str, *words: object) -> None:
    targets.at_most(what, peak_megabytes(what, list(map(str, words)), site.env), LIMIT, " MB")


def measure_stored_study(targets: Targets, site: Site, source: Path) -> None:
    measure(targets, site, "The same import again", "import", source)
    out = site.folder / "out"
    for kind in ("jsonl", "csv", "xlsx"):
        measure(targets, site, f"Export as {kind}", "export", "files", out, "--format", kind)
        shutil.rmtree(out)
    measure(targets, site, "Freezing", "freeze", "files", out)
    measure(targets, site, "Backup", "backup", site.folder / "site.zip")
    measure(targets, Site(site.folder / "restored"), "Restore", "restore", site.folder / "site.zip")


def measure_expanding_files(targets: Targets, site: Site) -> None:
    """A table is refused, which is exit code 1. A document becomes a failure, and the rest of its import goes on."""
    site.run("import", write_study(site.folder / "in", "files", 1))
    (beside := site.folder / "sound.txt").write_text(SENTENCE)
    files = {
        "A workbook with a cell at AU1048576": (expanding.stray_workbook(site.folder / "au.xlsx", "AU1048576"), 1),
        "A workbook with a cell at XFD1048576": (expanding.stray_workbook(site.folder / "xfd.xlsx", "XFD1048576"), 1),
        "A DOCX with 150 MB of XML": (expanding.long_docx(site.folder / "long.docx", 150), 0),
        "A PDF with 300 MB of drawing": (expanding.dense_pdf(site.folder / "dense.pdf", 300), 0),
    }
    for what, (path, code) in files.items():
        words = ["import", str(path), str(beside), "--study", "files"]
        targets.at_most(f"{what}, under a cap of 1 GB", peak_megabytes(what, words, site.env, code, CAP), 1024, " MB")


def texts(count: int, length: int) -> Iterator[str]:
    """All different, and each with a character that makes Python hold four bytes for every one."""
    draw = random.Random(1)
    stock = " ".join(draw.choices(SENTENCE.split(), k=length))
    for number in range(count):
        start = draw.randrange(len(stock) - length)
        yield f"Document {number} \N{PAPERCLIP} {stock[start : start + length]}"


def write_study(folder: Path, form: str, count: int) -> Path:
    folder.mkdir()
    (folder / "study.toml").write_text(STUDY.format(form))
    rows = ({"case": f"d{number}", "text": text} for number, text in enumerate(texts(count, DOCUMENT_BYTES)))
    with (folder / f"cases.{'csv' if form == 'files' else form}").open("w", encoding="utf-8", newline="") as file:
        if form == "files":
            file.write("case,file\n")
            for row in rows:
                (folder / f"{row['case']}.txt").write_text(row["text"], encoding="utf-8")
                file.write(f"{row['case']},{row['case']}.txt\n")
        elif form == "csv":
            writer = csv.DictWriter(file, ["case", "text"])
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(json_list(rows) if form == "json" else (f"{json.dumps(row)}\n" for row in rows))
    return folder


def json_list(values: Iterator[object], before: str = "", after: str = "") -> Iterator[str]:
    yield f"{before}["
    yield from (f"{',' * bool(number)}{json.dumps(value)}" for number, value in enumerate(values))
    yield f"]{after}"


def exchanges(count: int) -> Iterator[tuple[int, str, str]]:
    """Ten for each document of the other runs, each a numbered question and an answer of 2 kB."""
    for number, text in enumerate(texts(10 * count, 2_000)):
        yield number, f"Question {number}: {SENTENCE}", text


def write_log(path: Path, pieces: Iterator[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
    return path


def inspect_log(folder: Path, count: int) -> Path:
    samples = (
        {"id": number, "input": asked, "output": {"completion": said}, "scores": {"match": {"value": "C"}}}
        | {"events": [{"event": "model", "text": part} for part in said.split("long")] * 3}
        for number, asked, said in exchanges(count)
    )
    head = '{"status": "success", "eval": {"task": "t", "model": "alder"}, "samples": '
    return write_log(folder / "inspect.json", json_list(samples, head, "}"))


def promptfoo_log(folder: Path, count: int) -> Path:
    results = (
        {"provider": {"id": "alder"}, "prompt": {"raw": asked, "label": "p"}, "vars": {"q": asked}, "success": True}
        | {"response": {"output": said, "raw": [said] * 4}, "testIdx": number}
        for number, asked, said in exchanges(count)
    )
    head = '{"results": {"version": 3, "stats": {}, "results": '
    return write_log(folder / "promptfoo.json", json_list(results, head, "}}"))


def lm_eval_log(folder: Path, count: int) -> Path:
    samples = (
        {"doc_id": number, "doc": {"q": asked}, "arguments": [[said * 4 + asked]], "resps": [[said]], "exact_match": 1}
        for number, asked, said in exchanges(count)
    )
    return write_log(folder / "samples.jsonl", (f"{json.dumps(sample)}\n" for sample in samples))


def label_studio_log(folder: Path, count: int) -> Path:
    result = [
        {"type": "choices", "from_name": "tone", "to_name": "text", "value": {"choices": ["calm", "cross"][n:][:1]}}
        for n in (0, 1)
    ]
    tasks = (
        {"id": number, "data": {"text": said}, "drafts": [said] * 4}
        | {"annotations": [{"completed_by": 1, "result": [result[number % 2]]}]}
        for number, _, said in exchanges(count)
    )
    return write_log(folder / "tasks.json", json_list(tasks))


LOGS = {"Inspect": inspect_log, "promptfoo": promptfoo_log, "lm-eval": lm_eval_log, "Label-Studio": label_studio_log}

if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
