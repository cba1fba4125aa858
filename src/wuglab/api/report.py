"""The report of a sweep."""

from pathlib import Path

from wuglab.report.contents import SweepContents
from wuglab.report.page import Section, Table, write_page


def write_report(folder: Path, contents: SweepContents) -> Path:
    """Write `folder/report.html`."""
    results = Section("Results", [Table(contents.results, file="results.csv")])
    return write_page(folder, contents.title, contents.description, [results])
