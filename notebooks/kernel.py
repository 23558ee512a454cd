"""Starts the Rust kernel in a build folder that outlives it, so that the library is compiled only when it changes.

Each running kernel locks a folder of its own. In the project, Cargo would take that for a part of the package.
"""

import fcntl
import itertools
import os
import subprocess
import sys
from pathlib import Path

BUILDS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "oplearn-notebooks"


def free_folder() -> Path:
    for number in itertools.count():
        folder = BUILDS / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        os.set_inheritable(lock, True)
        break
    return folder


if __name__ == "__main__":
    os.environ["EVCXR_TMPDIR"] = str(free_folder())
    # From a folder in the home directory, the kernel's own relative path to Rust's library is one level off.
    search = "DYLD_FALLBACK_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    library = subprocess.check_output(["rustc", "--print", "target-libdir"], text=True).strip()
    os.environ[search] = os.pathsep.join(filter(None, [library, os.environ.get(search)]))
    os.execvp("evcxr_jupyter", ["evcxr_jupyter", "--control_file", sys.argv[1]])
