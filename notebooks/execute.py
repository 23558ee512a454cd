"""Executes notebooks with the Rust kernel, and fails if any cell does.

The kernel reports a panic, or an error returned by `?`, only as text on standard error, so the outputs are read.
"""

import argparse
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.util import run_sync
from nbformat import NotebookNode

HERE = Path(__file__).parent
LARGEST_BYTES = 1_000_000
MARK = "end of the cell's output"


def late_outputs(client: NotebookClient) -> list[NotebookNode]:
    """The kernel may call a cell done before it has passed on what the cell printed.

    Each stream keeps its order, so a mark that is printed next arrives behind the rest.
    """
    assert client.kc is not None
    client.kc.execute(f'println!("{MARK}"); eprintln!("{MARK}");')
    outputs, waiting = [], {"stdout", "stderr"}
    while waiting:
        message = run_sync(client.kc.iopub_channel.get_msg)(timeout=client.timeout)
        if message["msg_type"] == "stream" and MARK in message["content"]["text"]:
            waiting.remove(message["content"]["name"])
        elif message["msg_type"] == "stream":
            outputs.append(nbformat.v4.output_from_msg(message))
    return outputs


def failures(cell: NotebookNode) -> list[str]:
    """What a cell's outputs say went wrong."""
    errors = ["\n".join(output.traceback) for output in cell.outputs if output.output_type == "error"]
    return errors + [output.text for output in cell.outputs if output.get("name") == "stderr"]


def dumps(cell: NotebookNode) -> list[str]:
    """The kernel falls back on a raw dump if a cell's last line moves a variable, or holds the notebook's first `?`."""
    plain = [output for output in cell.outputs if list(output.get("data", [])) == ["text/plain"]]
    return ["this result is shown as a raw dump; give it a name, and end the cell with that name" for _ in plain]


def execute(path: Path, save: bool) -> bool:
    """Runs one notebook up to its first failure, and says whether it passed."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        kernel_name="rust",
        timeout=3600,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": HERE}},
    )
    seconds: list[float] = []
    with client.setup_kernel():
        for index, cell in enumerate(notebook.cells):
            if cell.cell_type != "code":
                continue
            start = time.perf_counter()
            client.execute_cell(cell, index, execution_count=len(seconds) + 1)
            seconds.append(time.perf_counter() - start)
            if all(output.output_type != "error" for output in cell.outputs):
                cell.outputs += late_outputs(client)
            for output in cell.outputs:
                if "execution_count" in output:
                    output.execution_count = cell.execution_count
            if not seconds[1:]:
                # What the kernel says of its cache and its build is of no use to a reader.
                cell.outputs = [output for output in cell.outputs if not is_setup_log(output)]
            if problems := failures(cell) + dumps(cell):
                print(f"FAILED {path.name}, code cell {len(seconds)}:", *problems, sep="\n")
                return False
    text = nbformat.writes(notebook) + "\n"
    if len(text.encode()) > LARGEST_BYTES:
        print(f"FAILED {path.name}: with its outputs it is larger than {LARGEST_BYTES} bytes")
        return False
    if save:
        path.write_text(text, encoding="utf-8")
    print(f"ok {path.name}: first cell {seconds[0]:.1f} s, slowest other {max(seconds[1:], default=0):.1f} s")
    return True


def is_setup_log(output: NotebookNode) -> bool:
    lines = output.get("data", {}).get("text/plain", output.get("text", "?")).splitlines()
    return all(line.split()[:1] in ([], ["Compiling"], ["cache:"]) for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="notebooks/run")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--check", action="store_true")
    mode.add_argument("--refresh", action="store_true")
    parser.add_argument("notebooks", nargs="*", type=Path, default=sorted(HERE.glob("*.ipynb")))
    arguments = parser.parse_args()
    results = [execute(path, arguments.refresh) for path in arguments.notebooks]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
