"""The tables of docs/performance.md."""

import statistics
from collections import Counter

from power.results import METHODS, SAMPLE_SIZE, Results, Row, has_argument, is_argued, key


def print_table(*rows: list[object]) -> None:
    rule: list[object] = ["---"] * len(rows[0])
    for row in [rows[0], rule, *rows[1:]]:
        print("|", " | ".join(map(str, row)), "|")
    print()


def killed(rows: list[Row], within: float = float("inf")) -> int:
    return sum(row["fate"] == "killed" and row.get("seconds", 0) <= within for row in rows)


def share(count: int, total: int) -> str:
    return f"{count} ({count / total:.1%})" if total else "0"


def print_mutants(results: Results, sample: str) -> None:
    runs = {method: results.read(f"{sample}-{method}") for method in [*METHODS, "practice"]}
    mutants = runs["wavefuzz"]
    if not mutants:
        return
    # An argument is wrong if any method kills the mutant.
    for row in (row for rows in runs.values() for row in rows):
        if row["fate"] == "killed" and has_argument(row):
            raise SystemExit(f"{key(row)} is argued equivalent, and was killed")
    live = {key(mutant) for mutant in mutants if not is_argued(mutant)}
    print(f"{sample}: {dict(Counter(m['fate'] for m in mutants))}")
    print(f"{share(killed(mutants), len(mutants))} of {len(mutants)} killed\n")
    if len(mutants) < SAMPLE_SIZE:
        print(f"UNFINISHED: the sample has {SAMPLE_SIZE} mutants\n")

    reached = {key(mutant) for mutant in mutants if mutant["reached"]} & live
    for name, rows in list(runs.items()):
        if left := reached - set(map(key, rows)):
            print(f"{name} is left out, since it has {len(left)} mutants still to run\n")
            del runs[name]
    runs = {name: [row for row in rows if key(row) in live] for name, rows in runs.items()}
    table: list[list[object]] = [["kind", "mutants", "not equivalent", *runs]]
    for kind in [*sorted({mutant["kind"] for mutant in mutants}), ""]:
        parts = [[row for row in rows if kind in (row["kind"], "")] for rows in runs.values()]
        total = sum(kind in (mutant["kind"], "") for mutant in mutants)
        scores = [killed(part) if kind else share(killed(part), len(live)) for part in parts]
        table.append([kind or "all", total, len(parts[0]), *scores])
    for seconds in (0.1, 1, 5):
        scores = [killed(rows, seconds) if name in METHODS else "" for name, rows in runs.items()]
        table.append([f"within {seconds} s", "", "", *scores])
    print_table(*table)
    for mutant in runs["wavefuzz"]:
        if mutant["fate"] != "killed":
            print(f"{mutant['fate']}: {mutant['target']} {mutant['mutant']}")


def print_defects(results: Results) -> None:
    runs = {m: rows for m in [*METHODS, "practice"] if (rows := results.read(f"defects-{m}"))}

    def cell(rows: list[Row]) -> str:
        times = [row["seconds"] for row in rows if "seconds" in row]
        return f"{killed(rows)}/{len(rows)}" + (
            f", {statistics.median(times):.1f} s" if times else ""
        )

    table: list[list[object]] = [["defect", *runs]]
    for name in sorted({row["target"] for rows in runs.values() for row in rows}):
        table.append(
            [name, *(cell([r for r in rows if r["target"] == name]) for rows in runs.values())]
        )
    print_table(*table)


def print_coverage(results: Results) -> None:
    table: list[list[object]] = [["target", "method", "cases", "edges", "taken"]]
    for method in METHODS:
        for row in results.read(f"coverage-{method}"):
            taken = share(row["taken"], row["total"])
            table.append([row["target"], method, row["cases"], row["total"], taken])
    print_table(*table)


def print_tables(results: Results) -> None:
    if not any(results.folder.glob("*.jsonl")):
        raise SystemExit(f"{results.folder} holds no results")
    for sample in ("study", "measure"):
        print_mutants(results, sample)
    print_defects(results)
    print_coverage(results)
