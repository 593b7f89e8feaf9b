"""Labels, and arms that come and go."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import (
    assert_estimates,
    assert_same_future,
    assert_same_model,
    build,
    log,
    play_against,
    rounds,
    trained,
    trained_pair,
    twins,
    unchanged,
    update_each,
)
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(
    ("given", "labels"),
    [
        (3, (0, 1, 2)),
        (np.int32(2), (0, 1)),
        (range(5, 7), (5, 6)),
        (np.array([9, 4], dtype=np.uint8), (9, 4)),
        (np.array(["b", "a"]), ("b", "a")),
        (pd.Series(["b", "a"], index=[7, 8]), ("b", "a")),
        ([0, "0", "", "é\n$"], (0, "0", "", "é\n$")),
    ],
)
def test_labels_become_plain_strings_and_integers(given, labels):
    found = build("LinUCB", 2, arms=given).arms
    assert found == labels
    assert list(map(type, found)) == list(map(type, labels))


@pytest.mark.parametrize("given", ["abc", True, -1, 2.5, [True], [1.5], [None], [(1, 2)], [1, 1]])
def test_unusable_arms_are_refused(given):
    with pytest.raises((TypeError, ValueError), match="arm"):
        build("LinUCB", 2, arms=given)


def test_zero_and_the_text_zero_are_different_arms(kind):
    policy = build(kind, 1, arms=[0, "0"])
    policy.update([1.0], 1.0, "0")
    policy.update_many([[1.0]] * 3, [1.0] * 3, [0, "0", 0])
    policy.update_many([[1.0]], [1.0], np.array(["0"]))
    assert list(policy.arm_counts) == [2, 3]
    assert policy.select([1.0], {"0"}) == "0"


@pytest.mark.parametrize("labels", [[2, 0, 1], [10, -3, 2**40], ["x", "yy", "z"]], ids=str)
@pytest.mark.parametrize(
    "form", [tuple, np.array, pd.Series, pd.Categorical, pl.Series, lambda v: np.array(v, object)]
)
def test_every_form_of_arm_column_means_the_same(labels, form, rng):
    policy, expected = twins(build("LinUCB", 2, arms=labels))
    X, rewards, played = log(policy, rng, 40)
    policy.update_many(X, rewards, form(played))
    update_each(expected, X, rewards, played)
    assert_same_model(policy, expected)


@pytest.mark.parametrize("label", [np.int8(7), np.uint64(7), 7.0, np.float32(7)], ids=repr)
def test_any_whole_number_finds_an_integer_arm(label):
    policy = build("LinUCB", 1, arms=[1, 7])
    policy.update([1.0], 1.0, label)
    policy.update_many([[1.0]], [1.0], np.array([label]))
    assert list(policy.arm_counts) == [0, 2]


@pytest.mark.parametrize("label", [2, -1, 2**64, "1", 0.5, np.nan, True, np.True_], ids=repr)
def test_a_label_that_is_no_arm_is_refused(label):
    policy = trained("LinUCB", 1, arms=2)
    named = r"arm|available|label|source|target"
    calls = [
        lambda: policy.update([1.0], 1.0, label),
        lambda: policy.update_many([[1.0]] * 2, [1.0] * 2, [0, label]),
        lambda: policy.update_many([[1.0]], [1.0], np.array([label])),
        lambda: policy.select([1.0], {label}),
        lambda: policy.remove_arm(label),
        lambda: policy.copy_arm(0, label),
        lambda: policy.copy_arm(label, 0),
    ]
    for call in calls:
        with unchanged(policy), pytest.raises((KeyError, TypeError, ValueError), match=named):
            call()


def test_an_unknown_arm_is_a_key_error_that_names_it(kind):
    policy = trained(kind, 1, arms=["a", "b"])
    with unchanged(policy):
        with pytest.raises(KeyError, match="gone"):
            policy.update([1.0], 1.0, "gone")
        with pytest.raises(KeyError, match="gone"):
            policy.update_many([[1.0]] * 2, [1.0] * 2, ["a", "gone"])
        with pytest.raises(ValueError, match="'a'"):
            policy.add_arm("a")


def test_rows_of_arms_that_have_gone_can_be_skipped(kind, rng):
    policy = build(kind, 3, arms=["a", "b", "c"])
    X, rewards, played = log(policy, rng, 400)
    policy.remove_arm("b")
    (bulk, single), expected = twins(policy), twins(policy)[1]
    kept = np.array(played) != "b"
    expected.update_many(X[kept], rewards[kept], np.array(played)[kept])
    bulk.update_many(X, rewards, played, unknown="skip")
    for row in zip(X, rewards, played, strict=True):
        single.update(*row, unknown="skip")
    assert_same_model(bulk, expected)
    assert_same_model(single, expected)


@pytest.mark.parametrize("d", [3, 19])
def test_play_agrees_with_the_reference_while_arms_come_and_go(kind, d, rng):
    policy, plain = trained_pair(kind, d, 300, arms=9)
    for new_label in range(9, 29):
        gone, source = (int(arm) for arm in rng.choice(policy.arms, 2, replace=False))
        for either in (policy, plain):
            either.remove_arm(gone)
            either.add_arm(new_label)
            if new_label % 2:
                either.copy_arm(source, new_label)
        assert policy.arms == tuple(plain.arms)
        play_against(policy, plain, rounds(policy, rng, 8), rng)


@pytest.mark.parametrize("gone", range(5))
def test_after_a_removal_every_label_keeps_its_model(gone, rng):
    policy = trained("LinUCB", 3, arms=5)
    x = rounds(policy, rng, 1)[0]
    coef, counts, width = policy.coef, policy.arm_counts, policy.estimate(x).width
    policy.remove_arm(gone)
    kept = [arm for arm in range(5) if arm != gone]
    assert policy.arms == tuple(kept)
    assert_array_equal(policy.coef, coef[kept])
    assert_array_equal(policy.arm_counts, counts[kept])
    assert_allclose(policy.estimate(x).width, width[kept], rtol=1e-13)
    assert [policy.select(x, mask) for mask in np.eye(4, dtype=bool)] == kept


def test_an_arm_that_returns_starts_afresh(rng):
    policy, plain = trained_pair("LinUCB", 3, arms=["a", "b"])
    for either in (policy, plain):
        either.remove_arm("a")
        either.add_arm("a")
    assert (policy.arms, policy.arm_counts[1]) == (("b", "a"), 0)
    assert_estimates(policy, plain, rounds(policy, rng, 1)[0])


def test_a_copied_arm_learns_on_its_own(rng):
    policy, plain = trained_pair("LinUCB", 3, arms=["a", "b"])
    for either in (policy, plain):
        either.copy_arm("a", "a")
        either.copy_arm("a", "b")
        either.update([1.0, 2.0, 3.0], 4.0, "b")
    assert_estimates(policy, plain, rounds(policy, rng, 1)[0])
    assert policy.arm_counts[1] == policy.arm_counts[0] + 1


def test_a_policy_can_start_without_arms_and_lose_them_all(scoring_kind):
    policy = build(scoring_kind, 2, arms=[])
    for label in ("first", "second"):
        assert (policy.arms, policy.coef.shape) == ((), (0, 2))
        for method in (policy.select, policy.decide, policy.probabilities):
            with pytest.raises(ValueError, match="arm"):
                method([1.0, 2.0])
        policy.add_arm(label)
        assert policy.select([1.0, 2.0]) == label
        policy.remove_arm(label)


def test_a_shared_policy_has_no_arms_to_change(kind):
    policy = trained(kind, 2)
    assert policy.arms is None
    assert list(policy.arm_counts) == [60]
    for call in (policy.add_arm, policy.remove_arm, lambda arm: policy.copy_arm(arm, arm)):
        with unchanged(policy), pytest.raises((TypeError, ValueError), match=r"shared|arms"):
            call(0)


def test_ten_thousand_arms_added_one_by_one(kind):
    policy = build(kind, 4, arms=["item 0"])
    for number in range(1, 10_000):
        policy.add_arm(f"item {number}")
    x = np.full(4, 0.5)
    others = [arm for arm in policy.arms if arm != "item 7777"]
    policy.update_many(np.tile(x, (9999, 1)), np.full(9999, -50.0), others)
    policy.remove_arm("item 3")
    assert policy.arms[policy.probabilities(x).argmax()] == "item 7777"


def test_a_policy_is_the_same_whether_or_not_it_chose_between_removals(kind, rng):
    """Choosing closes the gaps that removed arms leave."""
    lazy, eager = twins(trained(kind, 3, 400, arms=40))
    labels = list(lazy.arms)
    for step in range(120):
        gone, x = labels.pop(rng.integers(len(labels))), rng.standard_normal(3)
        if step % 4 != 3:
            labels.append(f"new {step}" if step % 2 else gone)
        X, played = rng.standard_normal((30, 3)), [labels[i % 7] for i in range(30)]
        for policy in (lazy, eager):
            policy.remove_arm(gone)
            if step % 4 != 3:
                policy.add_arm(labels[-1])
            policy.update(x, 1.0, labels[step % 5])
            policy.copy_arm(labels[0], labels[-1])
            policy.update_many(X, X[:, 0], played)
        eager.probabilities(x)
        assert lazy.arms == tuple(labels)
        assert_array_equal(lazy.arm_counts, eager.arm_counts)
    assert pickle.dumps(lazy) == pickle.dumps(eager)
    assert_same_future(lazy, eager)
