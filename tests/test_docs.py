"""The code in the README, the manual and the examples runs."""

import re
import runpy
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parent.parent
PYTHON_BLOCK = re.compile(r"^( *)```python\b[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each block, after enough blank lines for a traceback to give its line in the page."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, m.start(2)) + dedent(m[2]) for m in PYTHON_BLOCK.finditer(text)
    ]


PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]) if blocks(page)]


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def test_the_readme_and_every_walk_through_are_among_the_pages():
    names = {page.stem for page in PAGES}
    assert names >= {"README", "offers", "catalogues", "routing", "evaluate", "production"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_code_on_a_page_runs(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        exec(compile(block, page, "exec"), namespace)


def test_the_recommender_learns_and_its_restarts_leave_no_trace(capsys):
    script = runpy.run_path(str(ROOT / "examples" / "recommender.py"), run_name="__main__")
    assert "click rate" in capsys.readouterr().out

    report = script["report"]
    assert report == script["run"](restart_every=None)
    assert report.click_rate > 1.5 * report.uniform_click_rate
    assert report.estimated_uniform_click_rate == pytest.approx(report.uniform_click_rate, rel=0.15)
