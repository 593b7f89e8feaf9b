"""Skipping arms, bulk paths and threads pick what the full computation would."""

import pickle

import numpy as np
import pytest
from builders import (
    STAGED,
    assert_same_future,
    assert_same_model,
    build,
    build_pair,
    log,
    play,
    play_against,
    position,
    random_masks,
    rounds,
    teach,
    trained,
    trained_pair,
    twins,
    unchanged,
)
from features import FEATURES, isotropic, skewed, unit
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("backend")

# Policies whose choice the reference can pin down to a near tie.
DECISIVE = {"LinUCB": {}, "LinGreedy": {"epsilon": 0.0}, "SupLinUCB": {}, "GuardedLinUCB": {}}

# Enough features for every kind of bound to be in use.
SKETCHED = 43


def tighten_bounds(policy, rng, features):
    """Bounds are refreshed only once enough widths have been computed to pay for it."""
    for X in rounds(policy, rng, 1000 if policy.arms else 20, n_arms=150, features=features):
        policy.probabilities(X)


def assert_full_choices(policy, plain, Xs, masks=None):
    """Checks the batch, then round by round, without learning."""
    batch = policy.select_many(Xs, masks)
    for X, mask, choice in zip(
        Xs, [None] * len(Xs) if masks is None else masks, batch, strict=True
    ):
        assert plain.allows(choice, X, mask)
        assert plain.allows(policy.select(X, mask), X, mask)


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("kind", DECISIVE)
@pytest.mark.parametrize(
    ("d", "n_arms", "per_arm"), [(37, 203, False), (21, 18, True), (SKETCHED, 90, False)]
)
def test_from_cold_to_trained(kind, features, d, n_arms, per_arm, rng):
    options = {"arms": n_arms if per_arm else None, "fit_intercept": features in FEATURES[::2]}
    policy, plain = build_pair(kind, d, **options, **DECISIVE[kind])
    for n_logged in (0, 200, 1000):
        teach(policy, plain, log(policy, rng, n_logged, features=features))
        tighten_bounds(policy, rng, features)
        play_against(policy, plain, rounds(policy, rng, 40, n_arms=n_arms, features=features), rng)
    Xs = rounds(policy, rng, 12, n_arms=n_arms, features=features)
    assert_full_choices(policy, plain, Xs, random_masks(rng, 12, n_arms))


@given(
    d=st.integers(14, 140),
    n_arms=st.integers(1, 70),
    per_arm=st.booleans(),
    past=st.sampled_from(FEATURES),
    present=st.sampled_from(FEATURES),
    n_rows=st.sampled_from([0, 5, 60, 400]),
    alpha=st.sampled_from([0.0, 0.01, 1.0, 100.0]),
    ridge=st.sampled_from([1e-3, 1.0, 1e3]),
    intercept_ridge=st.sampled_from([None, 1e-3, 1e3]),
    seed=st.integers(0, 2**32),
)
def test_any_size_and_any_shift_of_features(
    d, n_arms, per_arm, past, present, n_rows, alpha, ridge, intercept_ridge, seed
):
    rng = np.random.default_rng(seed)
    options = {"arms": n_arms if per_arm else None, "alpha": alpha, "ridge": ridge}
    if intercept_ridge:
        options |= {"fit_intercept": True, "intercept_ridge": intercept_ridge}
    policy, plain = build_pair("LinUCB", d, **options)
    teach(policy, plain, log(policy, rng, n_rows, features=past))
    tighten_bounds(policy, rng, past)
    for features in (past, present):
        Xs = rounds(policy, rng, 25, n_arms=n_arms, features=features)
        play_against(policy, plain, Xs, rng)
        assert_full_choices(policy, plain, Xs[:8])


def settled_pair(kind, features, rng, arms, **options):
    """A policy that has seen enough rows and rounds for its bounds to be tight."""
    policy, plain = build_pair(kind, SKETCHED, arms=arms, **options)
    X, rewards, played = log(policy, rng, 1200, features=features)
    teach(policy, plain, (10 * X, rewards, played))
    tighten_bounds(policy, rng, features)
    return policy, plain


def forget(either):
    either.forget(1e-4)


def reset(either):
    either.reset()


def raise_alpha(either):
    either.alpha = 500.0


def replace_an_arm(either):
    either.remove_arm(2)
    either.add_arm("new")


def copy_a_cold_arm(either):
    either.add_arm("cold")
    either.copy_arm("cold", 3)
    either.remove_arm("cold")


def copy_a_barely_trained_arm(either):
    either.add_arm("young")
    either.update(np.eye(SKETCHED)[0], 0.0, "young")
    either.copy_arm("young", 3)
    either.remove_arm("young")


def shift_a_cold_arm_down(either):
    either.add_arm("cold")
    either.remove_arm(0)


@pytest.mark.parametrize("features", [isotropic, skewed])
@pytest.mark.parametrize(
    ("kind", "event", "arms"),
    [("LinUCB", event, arms) for event in (forget, reset, raise_alpha) for arms in (None, 17)]
    + [(kind, reset, None) for kind in STAGED]
    + [
        (kind, event, 17)
        for kind in ("LinUCB", *STAGED)
        for event in (
            replace_an_arm,
            copy_a_cold_arm,
            copy_a_barely_trained_arm,
            shift_a_cold_arm_down,
        )
    ],
)
def test_after_an_event_that_widens_arms(kind, event, arms, features, rng):
    policy, plain = settled_pair(kind, features, rng, arms)
    event(policy)
    event(plain)
    Xs = rounds(policy, rng, 20, n_arms=150, features=features)
    assert_full_choices(policy, plain, Xs)
    play_against(policy, plain, Xs, rng)


@pytest.mark.parametrize("features", [isotropic, skewed])
@pytest.mark.parametrize("arms", [None, 17])
def test_after_a_merge_and_after_a_restart(features, arms, rng):
    policy, plain = settled_pair("LinUCB", features, rng, arms)
    other, plain_other = trained_pair("LinUCB", SKETCHED, arms=arms and [5, "new", 1])
    policy.merge(other)
    plain.merge(plain_other)
    Xs = rounds(policy, rng, 20, n_arms=150, features=features)
    assert_full_choices(policy, plain, Xs)
    assert_full_choices(pickle.loads(pickle.dumps(policy)), plain, Xs)


@pytest.mark.parametrize("d", [16, 40, 90])
def test_an_arm_in_the_one_unexplored_direction_is_found(d, rng):
    # An estimate of the top eigenvalue, rather than a bound on it, would miss this arm.
    policy, hidden = build("LinUCB", d), unit(rng, (d,))
    X = unit(rng, (3000, d))
    X -= np.outer(X @ hidden, hidden)
    policy.update_many(X, np.zeros(3000))
    rivals = X[:300] / policy.estimate(X[:300]).width[:, None]  # long rows of width 1
    for place in rng.integers(300, size=100):
        offered = rivals.copy()
        offered[place] = (1 + 1e-8) * hidden
        assert policy.select(offered) == place


@pytest.mark.parametrize("d", [SKETCHED, 90])
def test_a_slightly_wider_row_is_found_among_rows_of_equal_width(d, rng):
    policy = build("LinUCB", d)
    policy.update_many(100 * skewed(rng, (2000, d)), np.zeros(2000))
    rivals = skewed(rng, (200, d))
    rivals /= policy.estimate(rivals).width[:, None]
    for place in rng.integers(200, size=100):
        offered = rivals.copy()
        offered[place] *= 1 + 1e-9
        assert policy.select(offered) == place


@pytest.mark.parametrize("d", [SKETCHED, 90])
def test_a_slightly_wider_arm_is_found_among_arms_of_equal_width(d, rng):
    policy, X = build("LinUCB", d, arms=12, fit_intercept=False), 100 * skewed(rng, (300, d))
    for arm in policy.arms:
        policy.update_many((1 - 1e-8 * (arm == 7)) * X, np.zeros(300), [arm] * 300)
    assert {policy.select(x) for x in skewed(rng, (300, d))} == {7}


@pytest.mark.parametrize("per_arm", [False, True])
def test_a_lead_far_below_single_precision_decides(per_arm, rng):
    policy = build("LinUCB", 64, arms=40 if per_arm else None)
    X = unit(rng, (200, 64))
    for arm in policy.arms or [None]:
        policy.update_many(X, X[:, 0] * (1 + 1e-8 * (arm == 29)), [arm] * 200 if per_arm else None)
    for x in abs(unit(rng, (100, 64))):
        x[0] = 1
        offered = x if per_arm else np.outer(1 + 1e-9 * (np.arange(300) == 29), x)
        assert policy.select(offered) == 29


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e60])
def test_a_bad_value_in_an_arm_that_cannot_win_is_still_refused(kind, bad, rng):
    policy = trained(kind, 40, 3000)
    Xs = rounds(policy, rng, 20, n_arms=300)
    for X in Xs:
        policy.select(X)
    Xs[11, 250] = 0
    Xs[11, 250, 39] = -bad
    with unchanged(policy):
        with pytest.raises(ValueError, match="250"):
            policy.select(Xs[11])
        with pytest.raises(ValueError, match="250"):
            policy.select_many(Xs)


@pytest.mark.parametrize("features", [isotropic, skewed])
@pytest.mark.parametrize("arms", [None, 30])
def test_what_a_policy_has_cached_never_changes_its_draws(kind, features, arms, rng):
    used = trained(kind, SKETCHED, 2000, arms=arms)
    play(used, rounds(used, rng, 300, n_arms=100, features=features))
    restored = pickle.loads(pickle.dumps(used))
    Xs = rounds(used, rng, 200, n_arms=100, features=features)
    assert play(used, Xs) == play(restored, Xs)
    assert_same_future(used, restored)


@pytest.mark.parametrize("arms", [None, 30])
def test_lints_selects_the_top_of_a_full_draw(arms, rng):
    policy, twin = twins(trained("LinTS", SKETCHED, 3000, arms=arms))
    for X in rounds(policy, rng, 100, n_arms=100):
        assert position(policy, policy.select(X)) == twin.scores(X).argmax()


@pytest.mark.parametrize("arms", [None, 60])
def test_the_number_of_threads_changes_no_bit(kind, arms, set_threads, rng):
    template = build(kind, 48, arms=arms, fit_intercept=True)
    rows, Xs = log(template, rng, 8000), rounds(template, rng, 300, n_arms=60)
    Xs[::9] = 0

    def run(n_threads):
        set_threads(n_threads)
        policy = twins(template)[1]
        policy.update_many(*rows)
        estimate = policy.estimate(Xs) if hasattr(policy, "estimate") else ()
        return policy, policy.select_many(Xs), estimate

    alone = run(1)
    for shared_out in map(run, (2, 5)):
        assert_same_model(shared_out[0], alone[0], tolerance=0)
        assert_array_equal(shared_out[1], alone[1])
        assert_array_equal(shared_out[2], alone[2])


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("arms", [None, 2001])
def test_one_large_decision(arms, n_threads, set_threads, rng):
    set_threads(n_threads)
    policy, plain = trained_pair("LinUCB", 33, 300, arms=arms)
    Xs = rounds(policy, rng, 2, n_arms=30_001)
    assert_allclose(policy.estimate(Xs[0]), plain.estimate(Xs[0]), atol=1e-10)
    assert_full_choices(policy, plain, Xs)
