"""What the audit, seals and label mappings mean for a report's scores."""

from collections.abc import Iterator
from dataclasses import asdict

from evaluations.audits import findings as audit_findings
from evaluations.reports.findings.values import Check, Finding
from evaluations.reports.sections import Json, leading_entries, leading_sections
from evaluations.reports.wording import count, label, listed


def findings(report: Json) -> Iterator[Finding]:
    audit = report["audit"]
    for found in (
        *audit_findings.about_splits(audit["cross_split_families"], audit["cross_split_cases"]),
        *audit_findings.about_groups(audit["undecided_groups"]),
        *audit_findings.about_shortcuts(audit["shortcuts"]),
    ):
        yield Finding(**asdict(found))
    if not audit["fresh"] and (audit["at"] or audit["splits"] > 1):
        text = "Cases, families or splits have changed since the audit." if audit["at"] else "No audit has been run."
        yield Finding("not_audited", "note", f"{text} Overlap between splits may be unseen.", "Run the audit.")
    elif audit["shortcuts"] and not audit["shortcuts_fresh"] and report["reference"]["labelled"]:
        text = "Labels have changed since the audit, so today's have not been tested for shortcuts."
        yield Finding("not_audited", "note", text, "Run the audit.")
    yield from _about_freshness(report["freshness"])
    yield from _about_baselines(report)
    for mapping in report["mappings"]:
        text = (
            f"{count(mapping['mapped'], 'reference label')} of {label(mapping['target'])} came from "
            f"{label(mapping['source'])}, by a mapping that {mapping['approved_by']} approved on "
            f"{count(mapping['examples'], 'example')}."
        )
        if left := sum(mapping["incompatible"].values()):
            names = listed(map(label, mapping["incompatible"]))
            text += f" Incompatible, and left out: {count(left, 'label')} of {names}."
        yield Finding("mapped_labels", "caution", text, "Review a sample blind in the target's own scheme.")


def _about_freshness(fresh: Json) -> Iterator[Finding]:
    if fresh["sealed"] and not fresh["opened"]:
        names, cases = listed(map(label, fresh["sealed"])), count(fresh["sealed_cases"], "case")
        text = (
            f"Sealed, and in no figure here: {names} ({cases}). Reading the sealed labels in any other way, such as "
            "in an export or a reference set, counts as an examination."
        )
        yield Finding("split_sealed", "note", text, "Open its results once, when the choices have been made.")
    if times := fresh["examined"]:
        text = f"The test set has been examined {count(times, 'time')}"
        text += ", and this report is one of those looks." if fresh["opened"] else "."
        if fresh["elsewhere"]:
            text += f" Of those, {fresh['elsewhere']:,} in another study that holds some of the same documents."
        if not fresh["sealed"]:
            text += " It is not sealed now, so further looks are not counted."
        step = "Whatever was chosen after a look is fitted to this set. For a fresh test, collect new documents."
        yield Finding("test_set_examined", "note" if _first_look(fresh) else "caution", text, step)


def _first_look(fresh: Json) -> bool:
    return fresh["opened"] and fresh["examined"] == 1


def _about_baselines(report: Json) -> Iterator[Finding]:
    if outdated := [name for name, baseline in report["baselines"].items() if baseline["outdated"]]:
        text = (
            f"Families or splits have changed since fitting {listed(outdated)}, which may have seen its test families."
        )
        yield Finding("baseline_outdated", "caution", text, "Fit the baseline again.")
    for model, questions in _not_beaten(report).items():
        where = "" if report["overall"] else f" on {listed(map(label, questions))}"
        text = f"{model} is no more accurate than a baseline that only counts words{where}."
        yield Finding("no_better_than_baseline", "caution", text, "Find out what it adds before you pay for it.")
    if report["baselines"] and report["reference"]["origin"].get("rule"):
        text = "The baseline learnt from labels that a rule made, so a high score may only reproduce the rule."
        yield Finding("baseline_reproduces_rule", "caution", text, "Score it against labels that people made.")


def _not_beaten(report: Json) -> dict[str, dict[str, None]]:
    """The team's models whose paired accuracy is not above a baseline's, each with the questions where."""
    found: dict[str, dict[str, None]] = {}
    for section in leading_sections(report):
        for pair in (section["model_comparison"] or {}).get("pairs", ()):
            # It is rounded below, since shares of runs such as fifths leave a tie a hair off zero.
            lead = pair["difference"]["value"]
            for model, other, sign in ((pair["first"], pair["second"], 1), (pair["second"], pair["first"], -1)):
                against_baseline = other in report["baselines"] and model not in report["baselines"]
                if against_baseline and lead is not None and sign * round(lead, 9) <= 0:
                    found.setdefault(model, {})[section["key"]] = None
    return found


def checks(report: Json) -> Iterator[Check]:
    """Only answers that are no better than the ones that they replace."""
    audit, fresh = report["audit"], report["freshness"]
    entries = leading_entries(report)
    if not any(entry["training"] == "seen" for entry in entries):
        if audit["cross_split_families"] or audit["cross_split_cases"]:
            yield Check("fresh", "No", "bad", "The splits share families or text.", "read_audit")
        elif fresh["examined"] and not _first_look(fresh):
            text = "Neither new seeds nor a copy of the study makes it fresh."
            yield Check("fresh", f"Examined {count(fresh['examined'], 'time')}", "warn", text, "read_looks")
    if mapped := sum(mapping["mapped"] for mapping in report["mappings"]):
        text = f"{count(mapped, 'reference label')} came from another scheme."
        yield Check("task", "By a mapping", "warn", text, "read_mappings")
