"""The speed of studies, plans and the paper's report, beside NumPy and SciPy in the same run.

usage: benches/run speed
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import peers
from product import ROOT, median, row, table


def main() -> None:
    bench = subprocess.run(["cargo", "bench", "-q", "--bench", "library"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    library = json.loads(bench.stdout)
    statistics, direct, rows = peers.statistics(), peers.direct(), peers.rows()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "examples/studies", folder, dirs_exist_ok=True)
        cell = (folder / "table1_cell.toml").read_text()
        (folder / "open_cell.toml").write_text(cell.replace("modes = 65536", ""))
        (folder / "swept_cell.toml").write_text(
            cell.replace("matern = -2,", 'matern = "z - 2",') + f"[sweep]\nz = {[step / 20 for step in range(20)]}\n"
        )
        commands = [
            ("study table1_cell.toml", 21),
            ("study swept_cell.toml", 5),
            ("study heat_shift.toml", 5),
            ("study elliptic.toml", 3),
            ("study rivals.toml", 5),
            ("study figure_4.toml", 3),
            ("plan open_cell.toml --error 2e-13", 21),
            ("plan elliptic.toml --error 1e-3", 3),
            ("paper", 3),
        ]
        runs = {line: median(line, folder, repeats) for line, repeats in commands}
        alone = 0.0
        for step in range(20):
            (folder / "one.toml").write_text(cell.replace("matern = -2,", f"matern = {step / 20 - 2},"))
            alone += median("study one.toml", folder, 5).seconds

    table("Job", "oplearn", "Peer", "its time", "peer / oplearn")
    study = runs["study table1_cell.toml"].seconds
    for job, ours, peer, theirs in [
        ("One cell of Table 1, s", study, "statistics", statistics),
        ("The same", study, "direct", direct * peers.DRAWN_ENTRIES),
        ("Tables 1 and 2, Figures 2 and 4, s", library.pop("diagonal experiments"), "statistics", statistics),
        ("All of `oplearn paper`, s", runs["paper"].seconds, "statistics", statistics),
        ("A sweep of 20 values, s", runs["study swept_cell.toml"].seconds, "20 studies", alone),
        ("Posterior mean at J = 1024, s", library.pop("matrix posterior, J = 1024"), "rows", rows),
        ("Plain sampling, ns an entry", 1e9 * library.pop("plain entry"), "direct", 1e9 * direct),
    ]:
        row(job, ours, peer, theirs, theirs / ours)
    table("Command", "s", "MB")
    for line, run in runs.items():
        row(f"`{line}`", run.seconds, run.megabytes)
    table("Library call", "s")
    for job, seconds in library.items():
        row(job, seconds)


if __name__ == "__main__":
    main()
