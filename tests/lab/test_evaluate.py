"""From a log to a verdict, on simulated trials whose answer is known."""

import json
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest

import banditcore
from banditcore import cli, lab
from banditcore.lab._tables import files

ARMS = np.array(["call", "mail", "none"])
ROLES = {"arm": "offer", "reward": "bought", "propensity": "uniform"}
FLAGS = [f"--{name}={value}" for name, value in ROLES.items()]


def trial(n=3000, lift=0.4, seed=0, tilted=False, rate=0.2):
    """Mail lifts the young and calls lift the old, so personalising gains 0.4 times the lift."""
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 70, n)
    young = age < 50
    chances = np.where(young[:, None] & tilted, [0.7, 0.15, 0.15], 1 / 3)
    played = rng.multinomial(1, chances).argmax(axis=1)
    log = {
        "age": age,
        "plan": rng.choice(["free", "pro"], n),
        "offer": ARMS[played],
        "bought": (rng.random(n) < rate + lift * (played == young)).astype(int),
    }
    return pd.DataFrame(log | ({"p": chances[range(n), played]} if tilted else {}))


def evaluate(log, **options):
    return lab.evaluate(log, **ROLES | options)


def figures(result):
    return result.gain_over_best_arm, result.personalised, result.arms


@pytest.fixture(scope="module")
def plain():
    return evaluate(trial())


@pytest.mark.parametrize(
    ("tilted", "options"), [(False, {}), (True, {"propensity": "p"}), (False, {"fit_rows": 1500})]
)
def test_a_gain_is_found_and_every_value_is_right(tilted, options):
    log = trial(12_000, tilted=tilted).sort_values(["offer", "bought"])
    result = evaluate(log, level=0.999, **options)
    assert (result.outcome, result.best_arm, result.left_out) == ("gain", "mail", ())
    values = [*(arm.value for arm in result.arms), result.personalised, result.logging]
    truths = [0.36, 0.44, 0.2, 0.6, log.bought.mean(), 0.16]
    for value, truth in zip([*values, result.gain_over_best_arm], truths, strict=True):
        assert truth - 0.1 < value.low < truth < value.high < truth + 0.1
    assert result.gain_over_best_arm.mean == pytest.approx(values[3].mean - values[1].mean)
    assert [arm.share for arm in result.arms] == pytest.approx([0.4, 0.6, 0], abs=0.05)
    assert result.fitted_rows == result.policy.n_updates == options.get("fit_rows", 12_000)
    assert result.judged_rows == (10_500 if "fit_rows" in options else 9000)
    age = result.fields[0]
    assert (age.name, np.argmax(age.segments[0].shares)) == ("age", 1)
    assert age.changes == pytest.approx(2 * 0.4 * 0.6, abs=0.06)


def test_no_gain_is_claimed_from_fields_that_let_a_policy_memorise_its_rows():
    for seed in range(5):
        noise = pd.DataFrame(np.random.default_rng(99).normal(size=(400, 30)))
        result = evaluate(trial(400, lift=0, seed=seed).join(noise))
        assert result.outcome == "unclear"
        assert "no gain" in result.verdict


def test_an_outcome_among_the_columns_is_left_out():
    log = trial()
    log["spend"] = log.bought * np.random.default_rng(1).lognormal(size=len(log))
    log["opened"] = [["mail"] if offer == "mail" else [] for offer in log.offer]
    result = evaluate(log)
    assert result.left_out == ("spend", "opened")
    assert figures(result) == figures(evaluate(log, context=["age", "plan"]))
    assert 'predicting the arm: "spend", "opened"' in str(result)


def test_fields_that_give_the_arm_away_only_together_void_the_verdict():
    rng = np.random.default_rng(0)
    played, coin = rng.integers(2, size=(2, 4000))
    bought = rng.random(4000) < 0.8  # whatever the arm
    result = evaluate({"a": coin, "b": coin ^ played ^ bought, "offer": played, "bought": bought})
    assert result.gain_over_best_arm.low > 0
    assert (result.outcome, result.left_out) == ("invalid", ())


def test_an_arm_that_some_rows_never_get_allows_no_claim():
    log = trial(6000, lift=0.1)
    log["p"] = np.where(log.age < 50, 1 / 3, 1 / 2)
    result = evaluate(log[(log.age < 50) | (log.offer != "none")], propensity="p")
    assert [arm.seldom_tried for arm in result.arms] == [False, False, True]
    assert (result.outcome, result.left_out) == ("unclear", ())


def test_unequal_shares_are_not_taken_for_uniform():
    log = trial(9000)
    log = log[(log.offer == "none") | (log.index % 3 == 0)].assign(p=1 / 3)
    with pytest.raises(ValueError, match="--propensity shares"):
        evaluate(log)
    with pytest.raises(ValueError, match="'none' was played far more often"):
        evaluate(log, propensity="p")
    _, low, high = evaluate(log, propensity="shares", ignore=["p"]).gain_over_best_arm
    assert 0 < low < 0.16 < high


def test_every_form_gives_the_same_figures(plain, tmp_path, monkeypatch):
    log = trial()
    monkeypatch.setattr(files, "_BLOCK", 4096)
    log.rename(columns=str.upper).iloc[:, ::-1].to_csv(tmp_path / "log.csv.gz", sep=";")
    with closing(sqlite3.connect(tmp_path / "log.db")) as database:
        records = map(json.dumps, log[["age", "plan"]].to_dict("records"))
        log[["offer", "bought"]].assign(context=list(records)).to_sql("log", database, index=False)
    for form in tmp_path / "log.csv.gz", tmp_path / "log.db", pl.from_pandas(log):
        assert figures(evaluate(form)) == figures(plain)
    sampled = [evaluate(form, fit_rows=200) for form in (log, tmp_path / "log.csv.gz")]
    assert sampled[0].gain_over_best_arm == pytest.approx(sampled[1].gain_over_best_arm)


def test_the_command_prints_json_and_saves_a_policy_that_serves(plain, tmp_path, capsys):
    trial().rename(columns={"age": "Age"}).to_csv(tmp_path / "log.csv", index=False)
    cli.main(["evaluate", str(tmp_path / "log.csv"), *FLAGS, "--json", f"--save={tmp_path}/p.bc"])
    assert json.loads(capsys.readouterr().out)["gain_over_best_arm"] == (
        plain.gain_over_best_arm._asdict()
    )
    policy = banditcore.load(tmp_path / "p.bc")
    assert [policy.select({"Age": age, "plan": "pro"}) for age in (30, 65)] == ["mail", "call"]


def test_numbered_arms_and_no_context(tmp_path):
    log = trial(600)
    log["offer"] = log.offer.map({"call": "10", "mail": "2.0", "none": "0"})
    log[["offer", "bought"]].to_csv(tmp_path / "log.csv", index=False)
    result = evaluate(tmp_path / "log.csv", fit_rows=100)
    assert result.policy.arms == (0, 2, 10)
    assert "nothing to personalise on" in result.to_html()


def test_every_kind_of_field():
    rng, log = np.random.default_rng(0), trial(500)
    log["seen"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(999, size=500), "h")
    log["wait"], log["member"] = log.seen - log.seen.min(), log.age.mask(log.age > 60) > 30
    log["taste"], log["tags"] = list(rng.normal(size=(500, 3))), [["x", "y"], None] * 250
    log["zip"], log["nothing"] = rng.integers(3, size=500), None
    log["plan"] = log.plan.astype("category")
    result = evaluate(log, categorical=["zip"])
    assert {column.name: column.kind for column in result.columns} == {
        "offer": "label",
        "bought": "number",
        "age": "number",
        "plan": "category (2)",
        "seen": "date",
        "wait": "duration",
        "member": "boolean",
        "taste": "vector",
        "tags": "tags",
        "zip": "category (3)",
        "nothing": "empty",
    }
    assert len(result.fields) == 8
    assert result.policy.select(log.drop(columns=["offer", "bought"]).iloc[0]) in ARMS


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"bought": [None, 1] * 50}, {}, "row 1, column 'bought': .*--missing-reward"),
        ({"bought": [None, 0] * 50}, {"missing_reward": 0}, "every reward .* is 0"),
        ({"offer": ["a", None] * 50}, {}, "row 2, column 'offer': the arm is missing"),
        ({"offer": "a"}, {}, "only the arm 'a'"),
        ({"offer": ["Mail", "mail"] * 50}, {}, "both 'Mail' and 'mail'"),
        ({"p": 33.3}, {"propensity": "p"}, "row 1, column 'p'"),
        ({"p": 1}, {"propensity": "p"}, "every propensity is 1"),
        ({}, {"context": ["agee"]}, "no column 'agee'"),
        ({}, {"context": "age"}, "list of column names"),
        ({}, {"reward": "offer"}, "two purposes"),
        ({}, {"level": 95}, "level"),
    ],
)
def test_mistakes_are_named(change, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(trial(100).assign(**change), **options)


@pytest.mark.parametrize("flag", ["--save", "--report"])
def test_the_log_is_never_overwritten(tmp_path, capsys, flag):
    trial(100).to_csv(path := tmp_path / "log.csv")
    before = path.read_bytes()
    with pytest.raises(SystemExit, match="2"):
        cli.main(["evaluate", str(path), *FLAGS, flag, str(path)])
    assert "would overwrite" in capsys.readouterr().err
    assert path.read_bytes() == before


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.markup, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.markup |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text(plain, tmp_path, capsys):
    labels = ["</title><script>alert(1)</script>", '" onclick="x', "\x1b[2J{0}&amp;\u202e"]
    log = trial().rename(columns={"age": "<img src=x>"})
    log["offer"] = log.offer.map(dict(zip(ARMS, labels, strict=True)))
    log.to_parquet(tmp_path / "log.parquet")
    cli.main(["evaluate", str(tmp_path / "log.parquet"), *FLAGS, f"--report={tmp_path}/r.html"])
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert page.markup == Page(plain.to_html()).markup
    assert not page.markup & {"script", "src", "href"}
    for output in page.text, capsys.readouterr().out:
        for text in *labels[:2], r"\x1b[2J{0}&amp;\u202e", "<img src=x>", "Personalising beats":
            assert text in output
