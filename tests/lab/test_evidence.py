"""The scripts behind the documented figures still run, and judge as they say."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "evidence")
    return importlib.import_module


def test_the_marks(script):
    mark = script("_report").pass_mark
    assert [mark(40, False), mark(100, False), mark(100, True)] == pytest.approx([55, 120, 10])


def test_the_estimators_are_measured_on_fixed_policies_and_on_learners(script, capsys, monkeypatch):
    coverage = script("estimator_coverage")
    monkeypatch.setattr(coverage, "ROWS", 400)
    coverage.print_fixed_policies(range(2))
    coverage.print_learners(range(2))
    assert capsys.readouterr().out.count("% |") == 5 * 3 + 3 * 3


def test_verdicts_are_counted_on_every_kind_of_log(script, capsys, monkeypatch):
    verdicts = script("verdicts")
    for trials in verdicts.NO_GAIN, verdicts.SOME_GAIN:
        for name, trial in trials.items():
            monkeypatch.setitem(trials, name, trial._replace(rows=200, rate=0.2))
    verdicts.print_false_claims(range(1))
    verdicts.print_power(range(1))
    assert capsys.readouterr().out.count("of 1 |\n") == 7 + 5


def test_every_case_is_played_and_judged(script, capsys):
    stress = script("guarded_stress")
    cases = [*script("guarded_vs_linucb").CASES, *stress.CASES]
    script("_report").print_duels([case._replace(rounds=40) for case in cases], range(2))
    printed = capsys.readouterr().out
    met, missed = printed.count("| yes |"), printed.count("| **no** |")
    assert met + missed == len(cases)
    assert f"{met} of {len(cases)} meet" in printed


def test_both_sides_of_the_bake_off_count_mistakes(script):
    pytest.importorskip("vowpalwabbit")
    classes = np.random.default_rng(0).integers(3, size=600)
    clear, useless = pd.DataFrame({"x": [f"c{k}" for k in classes]}), pd.DataFrame({"x": [1] * 600})
    vowpal, our_error = script("_vowpal"), script("bake_off").our_error
    for table, low, high in [(clear, 0, 0.1), (useless, 0.6, 0.75)]:
        assert low < min(vowpal.errors(table, classes, vowpal.SETUPS[::7])) < high
        assert low < our_error(table, classes) < high


def test_the_chart_reads_the_ratios_that_the_bake_off_printed(script):
    results = (script("_report").RESULTS / "bake_off.md").read_text(encoding="utf-8")
    ratios = script("bake_off_chart").read_ratios(results)
    assert set(ratios.index) == {*script("_tables").NAMES, "geometric mean"}
    for rival, ratio in ratios.loc["geometric mean"].items():
        printed = results.split(f"\n| {rival} | ")[1].split()[0]
        assert ratio == pytest.approx(float(printed), abs=0.006)
