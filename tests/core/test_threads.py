"""One policy used from many threads, and carried over a fork."""

import os
import pickle
import signal
import sys
import sysconfig
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from builders import (
    assert_same_model,
    build,
    log,
    rounds,
    trained,
    twins,
    update_each,
)
from customers import changing_customers, log_of
from numpy.testing import assert_allclose
from processes import posix_only, run_alone
from threadpoolctl import threadpool_limits

import banditcore

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture(autouse=True)
def _frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def together(*jobs):
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


@contextmanager
def meanwhile(job):
    """Repeats the job in another thread for as long as the block runs."""
    done = threading.Event()

    def repeat():
        while not done.is_set():
            job()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeating.result()


def test_no_update_is_lost(kind, arms, rng):
    policy, expected = twins(build(kind, 24, arms=arms))
    logs, Xs = [log(policy, rng, 1500) for _ in range(4)], rounds(policy, rng, 300)
    together(
        *(lambda rows=rows: update_each(policy, *rows) for rows in logs[:2]),
        *(lambda rows=rows: policy.update_many(*rows) for rows in logs[2:]),
        lambda: list(map(policy.select, Xs)),
        lambda: policy.select_many(Xs),
    )
    for rows in logs:
        expected.update_many(*rows)
    assert list(policy.arm_counts) == list(expected.arm_counts)
    if isinstance(policy, banditcore.UnstagedPolicy):  # stages depend on the order of the rows
        assert_same_model(policy, expected)


def test_readers_see_whole_batches(rng):
    policy, x = build("LinUCB", 64), np.eye(64)[:1]
    batch = np.tile(x, (5000, 1))
    with meanwhile(lambda: policy.update_many(batch, np.ones(5000))):
        while policy.n_updates < 100_000:
            for seen in (policy, pickle.loads(pickle.dumps(policy))):
                rows_learnt = seen.estimate(x).width[0] ** -2 - 1
                assert round(rows_learnt) % 5000 == 0


def test_each_random_draw_is_used_once():
    policy, twin = twins(build("LinGreedy", 2, arms=50, epsilon=1.0))
    x = np.ones(2)
    choices = together(*[lambda: [policy.decide(x).arm for _ in range(500)]] * 4)
    assert Counter(np.ravel(choices)) == Counter(twin.select(x) for _ in range(2000))


def test_labels_keep_their_models_while_another_thread_changes_the_arms():
    policy, x = build("LinUCB", 20, arms=["first", "good"], alpha=0.0), np.ones(20)
    batch = np.tile(x, (500, 1))

    def move_the_other_arm():
        policy.remove_arm("first")
        policy.add_arm("first")

    policy.update(x, 1.0, "good")
    with meanwhile(move_the_other_arm):
        for _ in range(100):
            policy.update_many(batch, np.ones(500), ["good"] * 500)
            assert policy.decide(x) == ("good", 1.0)
            assert policy.select(x, {"good"}) == policy.rank(x, 2)[0] == "good"
            assert set(policy.select_many(batch)) == {"good"}
    assert list(policy.arm_counts) == [50_001, 0]


def call_while_the_model_is_replaced(kind):
    policy = build(kind, 30, arms=["a", "b"], feature_names=range(30))
    x, rows = np.ones(30), log(policy, np.random.default_rng(0), 50)

    def replace():
        policy.reset()
        policy.add_arms(range(40))
        policy.update_many(*rows)
        policy.remove_arms(range(40))

    def serve(row):
        for _ in range(1000):
            assert {policy.select(row), policy.decide(row).arm} <= {"a", "b", *range(40)}
            policy.update(row, 1.0, "a")

    with meanwhile(replace):
        together(lambda: serve(x), lambda: serve(dict(enumerate(x.tolist()))))


@pytest.mark.parametrize("kind", ["LinUCB", "GuardedLinUCB"])
def test_short_calls_are_safe_beside_those_that_free_the_model(kind):
    run_alone(call_while_the_model_is_replaced, kind)


def test_records_are_encoded_while_other_threads_change_the_columns():
    policy, records = build("LinUCB", None, arms=["a", "b"]), changing_customers(400)
    rows = log_of(records)
    together(
        *[lambda: update_each(policy, *rows)] * 2,
        lambda: policy.update_many(*rows),
        lambda: list(map(policy.select, records)),
        lambda: [pickle.loads(pickle.dumps(policy)).select_many(records) for _ in range(5)],
    )
    assert list(policy.arm_counts) == [3 * rows[2].count(arm) for arm in "ab"]
    assert {"region", "visits"} <= set(policy.feature_names)


def check_the_gil_is_off():
    assert not sys._is_gil_enabled()


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_importing_leaves_the_gil_off():
    run_alone(check_the_gil_is_off)


def merge_both_ways():
    first, second = trained("LinUCB", 60), trained("LinUCB", 60)
    with meanwhile(lambda: (first.merge(second), first.reset())):
        for _ in range(200):
            second.merge(first)
            second.reset()


def test_two_policies_can_merge_each_other_without_deadlock():
    run_alone(merge_both_ways)


def fork_while_in_use():
    banditcore.set_num_threads(2)
    policy, x = build("LinUCB", 64), np.eye(64)[:1]
    batch, large_round = np.tile(x, (5000, 1)), np.ones((2000, 64))

    def work():
        policy.update_many(batch, np.ones(5000))
        policy.estimate(large_round)

    def work_in_a_child():
        if pid := os.fork():
            assert os.waitpid(pid, 0)[1] == 0
            return
        signal.alarm(60)
        try:
            work()
            assert policy.n_updates % 5000 == 0
            assert_allclose(policy.estimate(x).width ** -2, 1 + policy.n_updates)
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)

    work()
    work_in_a_child()
    with meanwhile(work):
        for _ in range(10):
            work_in_a_child()
    # Only once, because BLAS's threads spin while they wait, which is slow on a busy machine.
    with threadpool_limits(2), meanwhile(work):
        work_in_a_child()


@posix_only
def test_a_forked_child_gets_a_whole_policy_and_does_not_hang():
    run_alone(fork_while_in_use)
