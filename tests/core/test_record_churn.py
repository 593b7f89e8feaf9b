"""Categories that come and go for longer than the budget of columns lasts."""

import math
import pickle

import numpy as np
import pytest
from builders import SCORING, STAGED, build, unchanged, update_each
from numpy.testing import assert_allclose

from banditcore import GuardedLinUCB, LinUCB

SPELL = 600  # rows for which a category lasts
REWARDS = np.cos(np.arange(20) * 2.0)
EXACT = {"GuardedLinUCB": {"half_life": math.inf}}


def spells(first=0, stop=None):
    codes = np.repeat(np.arange(len(REWARDS))[first:stop], SPELL)
    return {"x": [f"c{code}" for code in codes]}, REWARDS[codes], [0] * len(codes)


def means(policy, codes):
    return policy.means([{"x": f"c{code}"} for code in codes])[:, 0]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("kind", SCORING)
def test_the_rows_of_a_category_that_has_gone_count_as_if_it_had_no_column(kind):
    policy = build(kind, None, arms=1, max_features=16, ridge=1e-3, **EXACT.get(kind, {}))
    policy.update_many(*spells())
    found, (unknown,) = means(policy, range(len(REWARDS))), means(policy, ["unknown"])
    gone = found == unknown
    assert gone[:14].all() and not gone[-4:].any()
    assert_allclose(found[~gone], REWARDS[~gone], atol=1e-4)
    assert unknown == pytest.approx(REWARDS[gone].mean(), abs=2e-3)  # but for the rows that vote


@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}])
@pytest.mark.parametrize("cls", [LinUCB, GuardedLinUCB])
def test_a_newcomer_inherits_nothing_and_is_learnt(cls, options):
    policy = cls(arms=2, max_features=8, **options)
    for code, reward in enumerate(REWARDS):
        record = {"x": f"c{code}"}
        policy.update_many([record] * SPELL, [reward] * SPELL, [0] * SPELL)
        if code == 10:
            policy.update_many([record] * 3, [5] * 3, [1] * 3)
        if code > 10:  # arm 1 has no rows of it
            mean, width = policy.estimate([record, {"x": "unknown"}])
            assert mean[0, 0] == pytest.approx(reward, abs=0.05)
            assert width[0, 1] > width[1, 1]


@pytest.mark.parametrize("kind", ["LinUCB", *STAGED])
def test_a_column_changes_hands_alike_in_a_loop_and_not_in_a_call_that_raises(kind):
    batch = build(kind, None, arms=1, max_features=8, **EXACT.get(kind, {}))
    batch.update_many(*spells(0, 4))
    loop = pickle.loads(pickle.dumps(batch))
    table, rewards, arms = spells(4, 7)
    rows = [{"x": x} for x in table["x"]]
    with unchanged(batch), pytest.raises(TypeError, match="changed kind"):
        batch.update_many([*rows[:-1], {"x": 1}], rewards, arms)
    batch.update_many(table, rewards, arms)
    update_each(loop, rows, rewards, arms)
    if kind in SCORING:
        assert_allclose(means(loop, range(8)), means(batch, range(8)), atol=1e-7)
    if kind in STAGED:
        assert list(loop.stage_counts) == list(batch.stage_counts)


def test_categories_that_stay_keep_their_columns():
    codes = np.random.default_rng(0).integers(len(REWARDS), size=(2, 5000))
    policy, with_columns = LinUCB(arms=1, max_features=16, curved=False), []
    for part in codes:
        policy.update_many({"x": [f"c{code}" for code in part]}, REWARDS[part], [0] * len(part))
        with_columns.append(list(means(policy, range(len(REWARDS))) != means(policy, ["unknown"])))
    assert with_columns[0] == with_columns[1]
    assert 0 < sum(with_columns[0]) < len(REWARDS)


@pytest.mark.parametrize("churning", ["arms", "categories"])
def test_churn_does_not_run_the_guard_into_debt(churning):
    """Each spell is far too short to spend the credit that it brings."""
    rng = np.random.default_rng(0)
    policy = GuardedLinUCB(arms=2, max_features=8, patience=30, half_life=math.inf)
    for spell in range(1, 61):
        record = {"x": f"c{spell}" if churning == "categories" else None}
        best = policy.arms[0]
        policy.update_many([record] * SPELL, rng.normal(9, 0.1, SPELL), [best] * SPELL)
        policy.update_many([record] * 3, rng.normal(8, 0.1, 3), [policy.arms[1]] * 3)
        assert spell < 10 or policy.explain(record)[-1].step == "spend", spell
        if churning == "arms":
            policy.remove_arms(policy.arms)
            policy.add_arms([f"a{spell}", f"b{spell}"])
