"""Long work, and what a notebook shows."""

import base64
import io
import multiprocessing
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, oplearn, pairs, same
from IPython.core.formatters import DisplayFormatter

from oplearn import OperatorRegressor, Study

# It would take hours, so a test that it is stopped needs no clock.
ENDLESS = {"operator": "1/j", "prior": "j^-2", "inputs": "j^-2", "noise": 1, "modes": 1000, "sampling": "plain"}
ENDLESS |= {"sample_sizes": [10**8, 10**9], "replicates": 4}
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals or fork")


@pytest.fixture(autouse=True)
def ctrl_c():
    """A shell's background job ignores it, and there the endless study would never stop."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


class Terminal(io.StringIO):
    """Its user presses Ctrl-C on seeing some progress."""

    def isatty(self):
        return True

    def flush(self):
        if not self.getvalue().endswith("\r"):
            signal.raise_signal(signal.SIGINT)


def test_a_study_shows_progress_and_stops(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        Study(**ENDLESS).run()
    assert re.fullmatch(r"\rsampling 0%, \d+ s\r +\r", sys.stderr.getvalue())


def test_a_fit_stops_and_leaves_the_estimator_as_it_was(monkeypatch):
    model, (x, y) = OperatorRegressor().fit(*pairs()), pairs(1000, 1024)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        model.fit(x, y)
    assert model.predict(pairs()[0]).shape == (40, 16)


@POSIX
def test_other_threads_run_meanwhile_and_outlive_ctrl_c(model):
    x, y = pairs()
    has_stopped = threading.Event()

    def fits():
        while not has_stopped.is_set():
            same(OperatorRegressor().fit(x, y).predict(x), model.predict(x))

    with ThreadPoolExecutor() as pool:
        other = pool.submit(fits)
        # The timer needs the GIL to fire.
        threading.Timer(0.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            Study(**ENDLESS).run()
        has_stopped.set()
        other.result()


def error_of_a_fit():
    return OperatorRegressor().fit(*pairs()).error_


@POSIX
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_fits_too(model):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(error_of_a_fit).get(timeout=300) == model.error_


@POSIX
def test_the_command_stops_on_ctrl_c():
    command = subprocess.Popen([sys.executable, "-m", "oplearn", "paper"])
    time.sleep(1)
    command.send_signal(signal.SIGINT)
    assert command.wait() == -signal.SIGINT and not list(Path().iterdir())


def test_the_command_does_not_import_scikit_learn():
    check = "import sys, oplearn.__main__; assert not {'sklearn', 'pandas', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_results_show_the_library_s_figures_and_names_stay_text(model):
    x, y = pairs()
    named = OperatorRegressor().fit({"<b>": x[:, :8], "x": x[:, 8:]}, y)
    outcome = Study(operator="1/j", prior="j^-2", inputs="j^-4", noise=0.1).run()
    for result, words in [
        (model, "Held-out error"),
        (named, "&lt;b&gt;"),
        (named.kernel(), "Rows: y"),
        (model.plan(), "pairs"),
        (outcome, "Rate"),
    ]:
        page = DisplayFormatter().format(result)[0]["text/html"]
        assert words in page and "<b>" not in page
        assert base64.b64decode(re.search('base64,([^"]*)', page)[1]).startswith(b"<svg")
    assert "OperatorRegressor" in DisplayFormatter().format(OperatorRegressor())[0]["text/html"]


@pytest.mark.filterwarnings("ignore::oplearn.Notice")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_docs_run(page):
    oplearn("example demo")
    blocks, names = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL), {}
    for block in blocks:
        exec(block, names)
    assert names["model"].error_ < 0.1
