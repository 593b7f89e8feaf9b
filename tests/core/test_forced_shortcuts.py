"""Each shortcut, forced through the tuning table, runs and gives what the plain path gives."""

from contextlib import contextmanager

import numpy as np
import pytest
from builders import STAGED, UNSTAGED, build, log, play, random_masks, rounds
from features import one_hot, skewed
from numpy.testing import assert_allclose, assert_array_equal

import banditcore
from banditcore._core import runtime

pytestmark = pytest.mark.usefixtures("backend")

NEVER = 2**30
PLAIN = {
    "bounding_work_per_arm": NEVER,
    "bounding_work_shared": NEVER,
    "norm_bound_price": NEVER,
    "sketch_features": NEVER,
    "covariance_features": 0,
    "ranking_passes": NEVER,
    "precomputed_width_arms": 0,
    "precomputed_mean_arms": 0,
    "joined_arms": 0,
    "gram_rows": NEVER,
    "low_rank_rows": 0,
    "screened_arms": NEVER,
    "rows_per_part": NEVER,
    "threaded_decision": NEVER,
    "threaded_change": NEVER,
}
BOUNDS = {"bounding_work_per_arm": 0, "bounding_work_shared": 0}
NORMS = BOUNDS | {"norm_bound_price": 0}
SKETCHES = BOUNDS | dict.fromkeys(
    ["sketch_features", "lone_sketch_features", "first_sketch_price", "next_sketch_price"], 0
)
PRECOMPUTED = {"precomputed_width_arms": NEVER}
PASSES = {"threaded_decision": 1, "dots_per_task": 1, "widths_per_task": 1}

N_FEATURES, N_ARMS = 19, 40
SHARED, PER_ARM, BOTH = [None], [N_ARMS], [None, N_ARMS]
WITH_WIDTHS = ["LinUCB", *STAGED]

# By the count that shows it: what forces the shortcut, and the layouts and policies that have it.
SHORTCUTS = {
    "bounded_widths": (BOUNDS, BOTH, WITH_WIDTHS),
    "norm_bounds": (NORMS, BOTH, WITH_WIDTHS),
    "sketched_widths": (SKETCHES, BOTH, WITH_WIDTHS),
    "sketches": (SKETCHES | NORMS, PER_ARM, ["LinUCB", "LinTS"]),
    "sketched_leaders": (SKETCHES, PER_ARM, [*WITH_WIDTHS, "LinTS"]),
    "heap_rankings": ({"ranking_passes": 0}, BOTH, ["LinUCB", "LinTS", "GuardedLinUCB"]),
    "precomputed_means": (PRECOMPUTED | {"precomputed_mean_arms": NEVER}, PER_ARM, WITH_WIDTHS),
    "precomputed_widths": (PRECOMPUTED, PER_ARM, [*WITH_WIDTHS, "LinTS"]),
    "joined_rounds": ({"joined_arms": 3 * N_ARMS}, SHARED, ["LinUCB", "GuardedLinUCB"]),
    "gram_solves": ({"gram_rows": 0}, BOTH, ["LinUCB"]),
    "summed_parts": (
        {"gram_rows": 0, "rows_per_part": 1, "threaded_change": 0},
        SHARED,
        ["LinUCB"],
    ),
    "threaded_changes": ({"gram_rows": 0, "threaded_change": 0}, PER_ARM, ["LinUCB"]),
    "threaded_passes": (PASSES, BOTH, WITH_WIDTHS),
    "threaded_rounds": (PASSES | NORMS | PRECOMPUTED, BOTH, ["LinUCB", "GuardedLinUCB"]),
    "guessed_coins": (PASSES | PRECOMPUTED, BOTH, ["LinGreedy"]),
}
IN_CATALOGUES = {
    "low_rank_changes": {"low_rank_rows": NEVER},
    "shortlists": {"screened_arms": 0, "low_rank_rows": NEVER},
}
NOT_ON_BLAS = {
    "sketched_widths",
    "sketches",
    "sketched_leaders",
    "summed_parts",
    "threaded_changes",
}


@contextmanager
def tuned(**thresholds):
    """Yields a dict that is filled, at the end, with how often each shortcut ran."""
    ran, before, usual = {}, runtime.counts(), runtime.tune(counting=1, **thresholds)
    try:
        yield ran
    finally:
        runtime.tune(**usual)
    ran |= {name: count - before[name] for name, count in runtime.counts().items()}


def answers(kind, arms):
    """The choices and the numbers that a policy gives over a short life."""
    rng = np.random.default_rng(0)
    policy = build(kind, N_FEATURES, arms=arms, fit_intercept=True)
    policy.update_many(*log(policy, rng, 1500))
    Xs = rounds(policy, rng, 70, n_arms=N_ARMS)
    Xs[35:] = rounds(policy, rng, 35, n_arms=N_ARMS, features=skewed)
    Xs[20::9] = 0  # ties, which need a draw
    choices = [play(policy, Xs), policy.select_many(Xs, random_masks(rng, 70, N_ARMS))]
    if kind == "SupLinUCB":
        return np.concatenate(choices), policy.probabilities(Xs[0])
    return np.concatenate([*choices, policy.rank_many(Xs, 4).ravel()]), policy.estimate(Xs)


@pytest.mark.parametrize(
    ("shortcut", "arms", "kind"),
    [
        (shortcut, arms, kind)
        for shortcut, (_, layouts, kinds) in SHORTCUTS.items()
        for arms in layouts
        for kind in kinds
    ],
)
def test_a_forced_shortcut_runs_and_changes_no_answer(shortcut, arms, kind, backend, set_threads):
    set_threads(3)
    if backend == "blas" and shortcut in NOT_ON_BLAS:
        pytest.skip("BLAS has no sketches, and its own threads for changes")
    if shortcut.startswith(("threaded", "guessed")) and banditcore.get_num_threads() == 1:
        pytest.skip("this build has no threads")
    with tuned(**PLAIN) as ran_plainly:
        expected_choices, expected_numbers = answers(kind, arms)
    with tuned(**PLAIN | SHORTCUTS[shortcut][0]) as ran:
        choices, numbers = answers(kind, arms)
    assert ran_plainly[shortcut] == 0 < ran[shortcut]
    assert_array_equal(choices, expected_choices)
    assert_allclose(numbers, expected_numbers, atol=1e-9)


def catalogue_answers():
    """The same for a catalogue whose items have from no rows to many, through every change."""
    rng = np.random.default_rng(0)
    items, effects = rng.normal(size=(1200, 5)), rng.normal(size=(5, N_FEATURES)) / 10
    items[1100:] = 2 * items[1100]  # ties
    policy, shard = (
        banditcore.GuardedLinUCB(N_FEATURES, arm_features=dict(enumerate(items)), seed=0, **options)
        for options in ({"explore": 0.1, "patience": 0, "half_life": 900}, {})
    )
    choices, numbers = [], []

    def teach(pupil, count, level=0):
        X, arms = rng.normal(level, size=(count, N_FEATURES)), rng.zipf(1.2, count) % 1000
        X[::3] = X[0]  # so that rows reach later stages
        rewards = np.vecdot(items[arms] @ effects, X) + arms % 3 + level + rng.normal(size=count)
        pupil.update_many(X, rewards, arms, weights=rng.choice([0.5, 1, 2], count), unknown="skip")
        for x in X[:12]:
            slate, chances = pupil.decide(x, k=3)
            choices.extend([*slate, pupil.select(x), *pupil.rank(x, 10)])
            numbers.extend([chances, *pupil.estimate(x)])
            pupil.update(x, rng.normal(), slate[0])
        choices.extend(pupil.select_many(X[:30]))

    teach(policy, 500)
    policy.forget(0.5)
    policy.remove_arms([2, 40, 41])
    policy.change_arms({arm: 3 * items[arm] for arm in range(50, 90)})
    for source, target in [(1, 30), (31, 3), (32, 33), (1100, 4)]:
        policy.copy_arm(source, target)
    teach(policy, 100)
    teach(shard, 400, level=2)
    policy.merge(shard)
    policy.add_arms({1200 + arm: 3 * items[arm] for arm in range(40)})
    teach(policy, 100)
    return choices, np.concatenate(numbers)


@pytest.mark.parametrize("shortcut", IN_CATALOGUES)
def test_a_forced_shortcut_of_catalogues_runs_and_changes_no_answer(shortcut):
    with tuned(**PLAIN | BOUNDS) as ran_plainly:
        expected_choices, expected_numbers = catalogue_answers()
    with tuned(**PLAIN | BOUNDS | IN_CATALOGUES[shortcut]) as ran:
        choices, numbers = catalogue_answers()
    assert ran_plainly[shortcut] == 0 < ran[shortcut]
    assert_array_equal(choices, expected_choices)
    assert_allclose(numbers, expected_numbers, atol=1e-7)


@pytest.mark.parametrize("options", [{"patience": 1e-9}, {"explore": 0.2}], ids=str)
def test_threads_that_guess_a_coin_leave_the_same_draws(options, arms, set_threads):
    def decisions(threads):
        set_threads(threads)
        rng = np.random.default_rng(0)
        policy = build("GuardedLinUCB", N_FEATURES, arms=arms, **options)
        policy.update_many(*log(policy, rng, 1500))
        Xs = rounds(policy, rng, 400)
        with tuned(**PASSES) as ran:
            ranks = policy.rank_many(Xs, 2)
        return [*ranks.ravel(), *policy.select_many(Xs)], ran["guessed_coins"]

    (expected, _), (found, guessed) = decisions(1), decisions(3)
    assert found == expected
    assert guessed > 300 or banditcore.get_num_threads() == 1


def test_sketches_that_skip_zeros_change_no_choice():
    def choices(**thresholds):
        rng = np.random.default_rng(0)
        policy = build("LinUCB", 70, arms=N_ARMS, fit_intercept=True)
        X = rng.normal(size=(3000, 70)) * (rng.random((3000, 70)) < 0.05)
        with tuned(**PLAIN | thresholds):
            policy.update_many(X, X[:, :5].sum(axis=1), rng.integers(N_ARMS, size=len(X)))
            return play(policy, X[:300])

    assert_array_equal(choices(**SKETCHES), choices())


@pytest.mark.parametrize("kind", ["LinUCB", "SupLinUCB"])
@pytest.mark.parametrize("intercept", [False, True])
def test_a_copy_of_the_covariance_bounds_sparse_rows_and_changes_no_choice(
    kind, intercept, backend
):
    def choices(**thresholds):
        rng = np.random.default_rng(0)
        policy = build(kind, 70, fit_intercept=intercept)
        Xs = rounds(policy, rng, 400, n_arms=N_ARMS, features=one_hot)
        Xs[200:] *= rng.normal(size=(200, N_ARMS, 70))
        Xs[::3, 7] = rng.normal(size=70) / 70  # too dense to be bounded so
        with tuned(**PLAIN | thresholds) as ran:
            policy.update_many(*log(policy, rng, 3000, features=one_hot))
            first = play(policy, Xs[:300])
            if kind == "LinUCB":
                policy.forget(0.01)  # after which the copy would be too low
            return [*first, *play(policy, Xs[300:])], ran

    expected, plainly = choices(**BOUNDS)
    found, ran = choices(**BOUNDS, covariance_features=NEVER)
    assert found == expected == choices()[0]
    if backend != "blas":
        assert plainly["covariances"] == 0 < ran["covariances"]
        assert ran["exact_widths"] < plainly["exact_widths"]


def test_every_shortcut_that_is_counted_is_forced():
    assert runtime.counts().keys() - SHORTCUTS.keys() - IN_CATALOGUES.keys() == {
        "covariances",
        "exact_widths",
    }


@pytest.mark.parametrize("arms", [None, 100])
def test_by_default_each_kind_of_bound_saves_exact_widths(arms, backend):
    def exact_widths(**thresholds):
        rng = np.random.default_rng(0)
        policy = build("LinUCB", 48, arms=arms, alpha=1)
        policy.update_many(*log(policy, rng, 20_000, features=skewed))
        Xs = rounds(policy, rng, 300, n_arms=100, features=skewed)
        with tuned(**thresholds) as ran:
            play(policy, Xs)
        return ran["exact_widths"]

    norms_alone = exact_widths(sketch_features=NEVER)
    assert exact_widths(**PLAIN) == 300 * 100 > norms_alone
    assert backend == "blas" or norms_alone > exact_widths()


@pytest.mark.parametrize("kind", UNSTAGED)
def test_by_default_a_long_table_is_learnt_in_bulk(kind, arms, rng):
    policy = build(kind, 8, arms=arms)
    with tuned() as ran:
        policy.update_many(*log(policy, rng, 1000))
    assert ran["gram_solves"] == len(arms or [None])


def test_an_unknown_rule_is_an_error():
    class Nameless(banditcore.LinUCB):
        _rule = "Nameless"

    with pytest.raises(ValueError, match="no rule named 'Nameless'"):
        Nameless(2)
