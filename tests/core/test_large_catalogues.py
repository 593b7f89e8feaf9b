"""Catalogues in which most items have few rows."""

import copy
import math
import pickle

import numpy as np
import pytest
from archives import npy, pack, unpack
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


def test_the_top_of_a_large_catalogue_follows_every_change(rng):
    n_items = 3000
    policy, users = catalogue(n_items=n_items, explore=1e-9), rows(rng, 10)[0]

    def assert_ranks_by_score():
        labels = np.array(policy.arms)
        for user in users:
            best = labels[np.argsort(-policy.scores(user))[:10]]
            assert_array_equal(policy.rank(user, 10), best)
            assert_allclose(policy.decide(user, k=3)[1], 1)
            assert policy.select(user) == best[0]
        return best

    policy.update_many(*rows(rng, 4000, n_items))
    best = assert_ranks_by_score()
    worst = int(np.argmin(policy.scores(users[-1])))
    for user in np.repeat(users, 3, axis=0):
        policy.update(user, 1, worst)
    assert_ranks_by_score()
    policy.copy_arm(best[0], 2999)
    policy.add_arms({n_items + i: 30 * rng.normal(size=4) for i in range(3)})
    assert_ranks_by_score()
    policy.add_arms({2 * n_items + i: 300 * rng.normal(size=4) for i in range(3)})
    policy.change_arms({i: 300 * rng.normal(size=4) for i in range(5)})
    policy.remove_arm(assert_ranks_by_score()[0])
    assert_ranks_by_score()


def test_exploration_reaches_the_items_that_are_far_from_the_top(rng):
    policy, user = catalogue(n_items=2000, explore=0.5), rows(rng, 1)[0][0]
    policy.update_many(*rows(rng, 3000, 2000))
    table, seen = policy.probabilities(user, k=3), set()
    for _ in range(300):
        slate, chances = policy.decide(user, k=3)
        assert_allclose(chances, table[range(3), slate])
        seen.update(slate)
    assert len(seen) > 300


def test_a_sample_of_the_items_finds_the_effects_of_common_and_rare_features(rng):
    n_items = 12_000
    items = np.c_[rng.normal(size=(n_items, 2)), np.arange(n_items) % 400 == 0]
    items[:, 1] += 3 * items[:, 0]
    effects = rng.normal(size=(3, 3))
    policy = GuardedLinUCB(3, arm_features=dict(enumerate(items)), half_life=math.inf, seed=0)
    users, played = rng.normal(size=(4 * n_items, 3)), rng.permutation(4 * n_items) % n_items
    noise = 0.1 * rng.normal(size=len(users))
    policy.update_many(users, np.vecdot(items[played] @ effects, users) + noise, played)
    new = np.array([[1, 3, 0], [-1, -2, 0], [0, 1, 1]])
    policy.add_arms({n_items + i: item for i, item in enumerate(new)})
    assert_allclose(policy.means(users[:20])[:, -3:], users[:20] @ effects.T @ new.T, atol=0.15)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model0/ranks", -1),
        ("model0/ranks", 0),
        ("model0/ranks", 2**62),
        ("model0/lags", 2),
        ("model1/lags", 1),
        ("model0/low_ranks", math.nan),
        ("model1/low_ranks", 1e200),
    ],
)
def test_a_low_rank_that_no_policy_can_hold_is_refused(name, value, rng, tmp_path):
    policy, path = catalogue(), tmp_path / "policy"
    policy.update_many(*rows(rng, 100))
    policy.save(path)
    with np.load(path) as saved:
        array = saved[name]
    array.flat[0] = value
    path.write_bytes(pack(unpack(path.read_bytes()) | {f"{name}.npy": npy(array)}))
    with pytest.raises(ValueError, match="low_ranks"):
        banditcore.load(path)


def test_a_copied_item_has_the_widths_of_its_source(rng):
    policy, (users, rewards, items) = catalogue(), rows(rng, 600)
    policy.update_many(users, rewards, items, weights=np.full(600, 3))  # the stages count them as 1
    policy.copy_arm(items[0], target := (items[0] + 1) % N_ITEMS)
    widths = policy.estimate(users[:5]).width
    assert_allclose(widths[:, target], widths[:, items[0]])
