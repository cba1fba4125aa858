"""The files of a report that wuglab 0.1 wrote, which left no list of them in its folder."""

import re
from html import escape
from pathlib import Path
from urllib.parse import unquote

_HEAD_ENDS = "style-src 'unsafe-inline'\">\n<title>"
"""Later pages name their generator between these two lines."""


def unlisted_files(page: Path, title: str | None = None) -> list[str]:
    """A page of wuglab 0.1 and the files that it links to; none for any other page or title."""
    text = page.read_text("utf-8", errors="replace") if page.is_file() else ""
    if _HEAD_ENDS + ("" if title is None else f"{escape(title)}</title>") not in text:
        return []
    links = map(unquote, re.findall(r'<a href="([^"]+\.(?:csv|svg|pdf))">', text))
    # A sweep's report and that of `quantal` had this table even if no section linked to it.
    unlinked = ["tables/quantal.csv"] if title is None or page.name == "quantal.html" else []
    return [page.name, *unlinked, *(link for link in links if ".." not in Path(link).parts)]
