"""Catalogues in which most items have few rows."""

import copy
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import banditcore
from banditcore import GuardedLinUCB

N_FEATURES, N_ITEMS = 24, 200


def catalogue(n_features=N_FEATURES, n_items=N_ITEMS, **options):
    items = np.random.default_rng(0).normal(size=(n_items, 4))
    return GuardedLinUCB(n_features, arm_features=dict(enumerate(items)), seed=0, **options)


def rows(rng, count, n_items=N_ITEMS):
    users, items = rng.normal(5, 2, (count, N_FEATURES)), rng.integers(n_items, size=count)
    return users, np.tanh(users[:, 0] - 5 + items % 3 + rng.normal(size=count)), items


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("heaviest", [1, 1e8])
def test_an_item_with_few_rows_has_the_width_of_a_ridge_regression(heaviest, rng):
    policy, (users, rewards, items) = catalogue(half_life=math.inf), rows(rng, 1000)
    weights = np.where(np.arange(1000) > 990, heaviest, rng.random(1000))
    policy.update_many(users, rewards, items, weights=weights)
    policy.forget(0.5)
    centre, scale, precision = map(policy._read, ("centre", "scale", "precision"))
    Z = np.c_[(users - centre[:-1]) * scale[:-1], np.ones(1000)]
    widths = policy.estimate(users[:20]).width
    for item in range(N_ITEMS):
        own = Z[items == item] * np.sqrt(0.5 * weights[items == item, None])
        R = np.linalg.qr(np.vstack([own, np.diag(np.sqrt(precision))]), mode="r")
        expected = np.linalg.norm(np.linalg.solve(R.T, Z[:20].T), axis=0)
        assert_allclose(widths[:, item], expected, rtol=1e-7)


@pytest.mark.parametrize("n_features", [N_FEATURES, None])
def test_a_copy_carries_on_exactly_from_any_point_of_a_pass(n_features, rng):
    policy, (users, rewards, items) = catalogue(n_features), rows(rng, 700)
    policy.update_many(users[:300], rewards[:300], items[:300])
    twin = copy.copy(policy)
    for index in range(300, 700):
        for pupil in (policy, twin):
            pupil.update(users[index], rewards[index], items[index])
        if index % 5 == 0:
            twin = pickle.loads(pickle.dumps(twin))
    assert_array_equal(twin.estimate(users[:5]), policy.estimate(users[:5]))


def test_a_batch_that_fails_leaves_every_item_as_it_was(rng):
    policy = catalogue()
    policy.update_many(*rows(rng, 400))
    before = pickle.dumps(policy)
    users, rewards, items = rows(rng, 1500)
    users[-1, 0] = np.nan
    with pytest.raises(ValueError, match="row 1499"):
        policy.update_many(users, rewards, items)
    assert pickle.dumps(policy) == before


def test_new_fields_leave_the_items_that_have_few_rows_as_they_were(rng):
    policy, (users, rewards, items) = catalogue(None, curved=False), rows(rng, 600)
    records = [{f"field {j}": value for j, value in enumerate(user)} for user in users]
    policy.update_many(records, rewards, items)
    wider, n_columns = copy.copy(policy), policy._lengths(0)["coefs"]
    wider._widen(n_columns + 7)
    assert_allclose(wider._read_blocks("coefs", 0)[:, :20], policy._read_blocks("coefs", 0)[:, :20])
    for model in (0, 1):
        leading = (n_columns - 1) * n_columns // 2
        assert_allclose(*(p._read_blocks("factors", model)[:, :leading] for p in (wider, policy)))


def test_a_file_holds_a_few_numbers_for_each_row_and_no_user_s_features(rng, tmp_path):
    policy, (users, rewards, _) = catalogue(), rows(rng, 3 * N_ITEMS)
    policy.update_many(users, rewards, np.arange(3 * N_ITEMS) % N_ITEMS)
    policy.save(tmp_path / "policy")
    with np.load(tmp_path / "policy") as saved:
        assert saved["model0/factors"].size == saved["model1/factors"].size == 0
        kept = saved["model0/low_ranks"][:, :-1]
        standard = (users - saved["state/centre"][:-1]) * saved["state/scale"][:-1]
    assert len(kept) == len(users)
    assert np.abs(np.corrcoef(kept, standard)[: len(kept), len(kept) :]).max() < 1 - 1e-9
    assert_array_equal(banditcore.load(tmp_path / "policy").means(users), policy.means(users))


def test_users_as_records_can_choose_among_many_items():
    policy = catalogue(None, 20_000)
    policy.add_arm("new", np.zeros(4))
    assert len(policy.rank({"age": 34}, 5)) == 5
