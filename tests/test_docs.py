"""The manual's examples run, its links lead somewhere, and it stays short.

A page's `sh` and `python` blocks run in order, in a folder that holds a copy of `examples/`.
A block marked `title="NAME"` is written to that file instead.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wuglab

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)
MOST_WORDS = 23_700


def steps(page):
    for language, file, code in BLOCK.findall(page.read_text("utf-8")):
        if file:
            yield f"__import__('pathlib').Path({file!r}).write_text({code!r}, 'utf-8')"
        elif language == "sh":
            yield f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        elif language == "python":
            yield code


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(steps(page))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def anchors(page):
    """The headings, as GitHub turns them into anchors."""
    headings = re.findall(r"(?m)^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name)
def test_links_lead_to_files_and_headings(page):
    broken = [
        (name(file), anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= MOST_WORDS


def test_the_references_match_the_source():
    pages = runpy.run_path(str(ROOT / "scripts/write_references.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "Run scripts/write_references.py."


def test_the_manual_names_all_that_wuglab_exports():
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"`(?:wuglab\.)?(\w+)[`(]", text))
    assert set(wuglab.__all__) - named == set()
