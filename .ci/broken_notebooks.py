"""Proves that `notebooks/run --check` fails on each way in which a notebook can be broken."""

import subprocess
import sys
import tempfile
from pathlib import Path

from nbformat import v4, write

# A cell, and what the check must say of it.
BROKEN = {
    "compile error": ('let count: u32 = "three";', "mismatched types"),
    "false claim": ('assert!(1 + 1 == 3, "arithmetic");', "arithmetic"),
    "returned error": ('"three".parse::<u32>()?;', "invalid digit"),
    # Longer than the kernel takes to call a cell done, and far shorter than it takes to compile the next.
    "late error": (
        'std::thread::spawn(|| { std::thread::sleep(std::time::Duration::from_millis(20)); panic!("too late") });',
        "too late",
    ),
}


def main() -> int:
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, (source, message) in BROKEN.items():
            path = Path(folder) / "broken.ipynb"
            write(v4.new_notebook(cells=[v4.new_code_cell("let fine = 1;"), v4.new_code_cell(source)]), path)
            run = subprocess.run(["notebooks/run", "--check", str(path)], capture_output=True, text=True, check=False)
            caught = run.returncode != 0 and "code cell 2" in run.stdout and message in run.stdout
            print(f"{name}: {'caught' if caught else 'MISSED'}", *([] if caught else [run.stdout, run.stderr]))
            missed += not caught
    return missed


if __name__ == "__main__":
    sys.exit(main())
