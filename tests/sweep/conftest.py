import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """Sweeps run within the test's process skip their reports, which have tests of their own."""
    monkeypatch.setattr("wuglab.api.report.write_report", lambda folder, contents: folder)
