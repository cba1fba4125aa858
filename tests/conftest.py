import json
import logging
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from wuglab.report.page import Report

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# A shell's background job starts with Ctrl-C ignored, and the commands under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Whether a test has to compile depends on those before it.
logging.getLogger("wuglab.first_use").disabled = True

WUGLAB = str(Path(sys.executable).with_name("wuglab"))


class Command:
    """The installed `wuglab`, run in a folder as a user runs it."""

    program = WUGLAB

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        command = [WUGLAB, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def refuses(self, *arguments):
        """The message with which the command turns down a user's mistake."""
        done = self(*arguments, status=2)
        assert "Traceback" not in done.stderr
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """Sweeps run within the test's process get an empty report. Reports have tests of their own."""
    monkeypatch.setattr("wuglab.report.sweep.sweep_report", lambda _: Report("", "", [], {}))
