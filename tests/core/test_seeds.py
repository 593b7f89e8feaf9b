"""Copies of a seeded policy resume its stream, and copies of an unseeded one do not."""

import copy
import io
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from builders import assert_same_future, assert_same_model, build, trained, twins, unchanged
from processes import posix_only, run_alone

import banditcore


def through_a_file(policy, **options):
    file = io.BytesIO()
    policy.save(file)
    return banditcore.load(io.BytesIO(file.getvalue()), **options)


COPIES = {
    "file": through_a_file,
    "pickle": lambda policy: pickle.loads(pickle.dumps(policy)),
    "deepcopy": copy.deepcopy,
    "copy": copy.copy,
}


def draws(policy):
    """Choices among equal arms of the shared layout."""
    return tuple(policy.select_many(np.zeros((20, 50, policy.n_features))))


@pytest.mark.parametrize("way", COPIES)
def test_every_copy_of_an_unseeded_policy_has_its_own_stream(kind, way):
    policy = trained(kind, 3, seed=None)
    with unchanged(policy):
        first, second = COPIES[way](policy), COPIES[way](policy)
    third = COPIES[way](first)
    assert_same_model(first, policy, tolerance=0)
    assert len({draws(each) for each in (policy, first, second, third)}) == 4


def test_a_policy_that_is_loaded_for_each_decision_reports_true_chances():
    policy, x = trained("SquareCB", 2, arms=3, gamma=3.0, seed=None), [0.5, -1.0]
    saved = pickle.dumps(policy)
    counts = np.bincount([pickle.loads(saved).decide(x).arm for _ in range(1000)], minlength=3)
    assert abs(counts / 1000 - policy.probabilities(x)).max() < 0.1  # over six standard errors


def test_a_seed_given_later_starts_that_stream_and_is_kept(kind):
    policy = trained(kind, 3, seed=None)
    loaded, expected = through_a_file(policy, seed=5), trained(kind, 3, seed=5)
    policy.reseed(5)
    assert_same_future(copy.copy(loaded), copy.copy(expected))
    assert_same_future(through_a_file(policy), expected)


def test_reseeding_with_nothing_makes_a_policy_unseeded():
    policy, twin = twins(build("LinUCB", 2))
    policy.reseed()
    assert len({draws(copy.copy(policy)), draws(policy), draws(twin)}) == 3


def test_a_bad_seed_changes_nothing():
    policy = build("LinUCB", 2)
    with unchanged(policy), pytest.raises(ValueError, match="seed"):
        policy.reseed(-1)


def test_a_file_of_format_1_resumes_until_it_is_reseeded():
    path = Path(__file__).parent / "saved" / "v1" / "LinUCB-shared.bandit"
    first, second, third = (banditcore.load(path) for _ in range(3))
    third.reseed()
    assert draws(first) == draws(second) != draws(third)


def draw_in_children():
    seeded, unseeded = build("LinUCB", 2), build("LinUCB", 2, seed=None)

    def in_a_child():
        source, sink = os.pipe()
        if not (pid := os.fork()):
            os.write(sink, pickle.dumps((draws(seeded), draws(unseeded))))
            os._exit(0)
        os.waitpid(pid, 0)
        return pickle.loads(os.read(source, 10_000))

    results = [in_a_child(), in_a_child(), (draws(seeded), draws(unseeded))]
    assert [len(set(column)) for column in zip(*results, strict=True)] == [1, 3]


@posix_only
def test_forked_workers_differ_unless_the_policy_was_seeded():
    run_alone(draw_in_children)
