"""The command line, as a user runs it."""

import json
import subprocess
import sys
from functools import partial
from importlib.metadata import entry_points

import numpy as np
import pytest

import banditcore
from banditcore import LinUCB, cli, lab

QUICK = ["compare", "--rounds", "1000", "--seeds", "2"]
EXTRAS = ["sklearn", "matplotlib", "pandas"]


def results(capsys, *arguments):
    cli.main([*QUICK, "--json", *arguments])
    return json.loads(capsys.readouterr().out)["results"]


def test_it_runs_as_a_module_without_any_extra():
    without_extras = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({EXTRAS}));"
        "runpy.run_module('banditcore', run_name='__main__')"
    )
    command = [sys.executable, "-c", without_extras, *QUICK]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"back end {banditcore.backend()}" in done.stdout
    assert done.stdout.count("\nSupLinUCB ") == 3
    assert not done.stderr


def test_it_is_installed_as_a_command():
    (script,) = entry_points(group="console_scripts", name="banditcore")
    assert script.load() is cli.main


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_settings_reach_the_problem_and_the_policy(capsys, jobs):
    (row,) = results(
        capsys,
        *("--problem", "misspecified:epsilon=.3,per_arm=true,n_arms=4"),
        *("--policy", "linucb:alpha=0.2,ties=first", "--jobs", jobs),
    )
    problem = lab.Misspecified(epsilon=0.3, per_arm=True, n_arms=4)
    expected = lab.simulate(problem, partial(LinUCB, alpha=0.2, ties="first"), rounds=1000, seeds=2)
    assert row["regret_by_seed"] == expected.regret[:, -1].tolist()
    assert row["regret"] == expected.final()._asdict()


def test_linucb_is_the_textbook_one_and_says_so(capsys):
    (row,) = results(capsys, "--problem", "clicks", "--policy", "LinUCB")
    expected = lab.simulate(lab.Clicks(), partial(LinUCB, alpha=1), rounds=1000, seeds=2)
    assert row["regret_by_seed"] == expected.regret[:, -1].tolist()
    assert row["settings"] == {"alpha": 1}
    cli.main([*QUICK, "--problem", "trap", "--policy", "LinUCB"])
    assert "alpha=1" in capsys.readouterr().out


def test_every_policy_plays_every_problem_and_is_drawn(capsys, tmp_path):
    problems = ["linear", "misspecified", "trap", "fixed", "clicks", "drift", "late", "digits"]
    rows = results(capsys, "--problem", *problems, "--seeds=1", f"--plot={tmp_path / 'a.svg'}")
    assert len({(row["problem"], row["policy"]) for row in rows}) == 8 * 6
    assert all(row["regret"]["low"] is None for row in rows)
    assert (tmp_path / "a.svg").read_text().count("cumulative regret") == 8


def test_a_users_table(capsys, tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("says,kind,grams\nwoof,dog,\nmiaow,cat,4000\nwoof,dog,31000\n")
    rows = results(capsys, "--data", str(path), "--label", "kind")
    assert {row["policy"]: row["regret"]["mean"] for row in rows}["LinUCB"] <= 5


def test_a_table_cannot_be_memorised_by_default(capsys, tmp_path):
    rng = np.random.default_rng(0)
    rows = "".join(f"user {i},{rng.integers(2)}\n" for i in range(200))
    (tmp_path / "coins.csv").write_text("name,coin\n" + rows)
    table = ["--data", str(tmp_path / "coins.csv"), "--label", "coin"]
    cli.main(["compare", *table, "--policy", "GuardedLinUCB", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["rounds"] == 200
    assert 85 < report["results"][0]["regret"]["mean"] < 115


def test_classes_in_a_table_are_text(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("\ufeffcode, on\nNA, 1\n01,0\n\n1,0\n1.0,1e3\n,\n", encoding="utf-8")
    problem = lab.Labelled.from_csv(path, "code")
    assert problem.classes == ("NA", "01", "1", "1.0")
    (batch,) = problem.generate(50, np.random.default_rng(0))
    assert list(batch.contexts[:, 0]) == list(batch.means @ [1, 0, 0, 1000])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,x,y\na,1,a\n", "repeated"),
        ("x,y\n1,a,2\n", "3 cells"),
        ("x,y\n1,a\n2,\n", "missing value in row 1"),
        ("y\na\n", "no column but 'y'"),
        ("x,y\n1,0.25\n", "fractions"),
    ],
)
def test_an_ambiguous_table_is_refused(capsys, tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    assert message in refusal(capsys, "--data", str(tmp_path / "table.csv"), "--label", "y")


def test_reading_options_reach_the_table_and_surprises_are_told(capsys, tmp_path):
    (tmp_path / "t.csv").write_text("y;size;cost\nné;1;$1\nb;XL;$2\nb;S;$3\n", encoding="cp1252")
    table = ["--data", str(tmp_path / "t.csv"), "--label", "Y", "--encoding", "cp1252"]
    cli.main([*QUICK, *table, "--policy", "LinUCB", "--ignore", "cost"])
    assert capsys.readouterr().err == "column 'size': even '1' is a category\n"


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        cli.main([*QUICK, *arguments])
    captured = capsys.readouterr()
    assert "regret" not in captured.out
    return captured.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--problem maze", "'maze' is not one of linear"),
        ("--problem trap:epsilon", "key=value"),
        ("--problem trap:colour=1", "colour"),
        ("--problem linear:per_arm=no", "per_arm"),
        ("--policy LinUCB:ridge=-1", "ridge"),
        ("--rounds 0", "positive whole number"),
        ("--plot regret", ".png"),
        ("--plot nowhere/regret.png", "no directory"),
        ("--data nowhere.csv", "--label"),
        ("--data nowhere.csv --label y", "nowhere.csv"),
    ],
)
def test_a_mistake_gets_one_clear_message(capsys, arguments, message):
    assert message in refusal(capsys, *arguments.split())


@pytest.mark.parametrize(
    ("arguments", "module", "extra"),
    [
        ("--problem digits", "sklearn.datasets", "digits"),
        ("--plot a.png", "matplotlib.backend_bases", "plot"),
    ],
)
def test_a_missing_extra_is_named(capsys, monkeypatch, arguments, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f".[{extra}]" in refusal(capsys, *arguments.split())
