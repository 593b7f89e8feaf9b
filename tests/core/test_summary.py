"""What a policy says of itself, against what it was taught."""

import copy

import numpy as np
import pandas as pd
import pytest
from builders import POLICIES, SCORING, build, update_each
from customers import ARMS, changing_customers, log_of, taught
from numpy.testing import assert_allclose

from banditcore import GuardedLinUCB, LinUCB

ROWS = changing_customers(400)


@pytest.mark.parametrize("kind", POLICIES)
def test_kinds_counts_and_means(kind):
    policy = taught(ROWS, kind)
    summary = policy.summary()
    fields = summary.to_frame()
    assert fields["kind"].to_dict() == {
        "age": "number",
        "spend": "number",
        "member": "boolean",
        "plan": "category",
        "likes": "tags",
        "seen": "date",
        "taste": "vector",
        "region": "category",
        "visits": "number",
    }
    assert fields["count"].to_dict() == {
        name: sum(row.get(name) not in (None, []) for row in ROWS) for name in fields.index
    }
    _, rewards, arms = log_of(ROWS)
    assert_allclose(summary.to_frame("arms")["mean"], pd.Series(rewards).groupby(arms).mean())
    assert [arm.rows for arm in summary.arms] == list(policy.arm_counts)
    assert fields["effect"].isna().all() if kind == "SupLinUCB" else fields.index[0] == "age"


def test_an_effect_is_in_the_rewards_unit_and_counts_interactions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(4000, 4)), columns=["gap", "common", "left", "junk"])
    table["right"] = rng.choice(["up", "down"], len(table))
    arms = rng.integers(2, size=len(table))
    gap = 30 * table.gap + 10 * np.tanh(2 * table.left) * np.where(table.right == "up", 1, -1)
    policy = GuardedLinUCB(arms=2)
    policy.update_many(table, 50 * table.common + (2 * arms - 1) * gap, arms)
    effect = policy.summary().to_frame()["effect"]
    assert effect["gap"] == pytest.approx(30, rel=0.15)
    assert min(effect[["left", "right"]]) > 5 > 3 > max(effect[["common", "junk"]])


@pytest.mark.parametrize("teach", [update_each, LinUCB.update_many])
def test_means_follow_weights_forgetting_merging_and_arms(teach):
    rng = np.random.default_rng(0)
    X, rewards, weights = rng.normal(size=(600, 2)), rng.normal(size=600), rng.random(600)
    first, second = LinUCB(2, arms=["a", "gone"]), LinUCB(2, arms=ARMS)
    teach(first, X[:200], rewards[:200], ["a"] * 200, weights=weights[:200])
    first.forget(0.25)
    first.remove_arm("gone")
    teach(second, X[200:], rewards[200:], ["a"] * 200 + ["b"] * 200, weights=weights[200:])
    first.merge(second)
    for label in ("copy", "new"):
        first.add_arm(label)
    first.copy_arm("b", "copy")
    weights[:200] /= 4
    a, b = (np.average(rewards[at], weights=weights[at]) for at in (slice(400), slice(400, None)))
    assert_allclose([arm.mean for arm in copy.copy(first).summary().arms], [a, b, b, np.nan])


def test_it_prints_as_tables():
    policy = LinUCB(2, arms=["x\n\x1b[2J", 7], feature_names=["age", "visits"], ridge=1e-9)
    policy.update_many([[0, 0], [1, 0], [0, 1]], [1, 2, 5], [7] * 3)
    lines = str(policy.summary()).splitlines()
    assert lines[:4] + lines[-3:] == [
        "LinUCB has learnt 3 rows.",
        "",
        "field   kind    count  columns  effect",
        "visits  number      3        1       2",
        "arm           rows  mean",
        r"'x\n\x1b[2J'     0     -",
        "7                3  2.67",
    ]


@pytest.mark.parametrize("arms", [None, 0, 100])
@pytest.mark.parametrize("n_features", [None, 3])
def test_a_new_policy(n_features, arms):
    summary = GuardedLinUCB(n_features, arms=arms).summary()
    assert len(summary.to_frame()) == (n_features or 0)
    assert ("... and 70 more" in str(summary)) == (arms == 100)


@pytest.mark.parametrize("kind", SCORING)
@pytest.mark.parametrize("unit", [0.001, 1000])
def test_standard_errors_are_those_of_least_squares(kind, unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    policy = build(kind, 3, arms=1)
    assert np.isnan(policy.standard_errors(X[0])).all()
    policy.update_many(X, unit * (1 + X @ [1, 2, 0] + rng.normal(size=2000)), [0] * 2000)
    design = np.column_stack([X, np.ones(2000)])
    leverage = np.einsum("ij,ji->i", design, np.linalg.pinv(design))
    assert_allclose(policy.standard_errors(X)[:, 0], unit * np.sqrt(leverage), rtol=0.1)
