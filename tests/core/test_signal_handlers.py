"""A signal handler can save the policy, whatever call it has interrupted."""

import copy
import io
import numbers
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from builders import assert_same_future, log, rounds, trained, twins
from processes import posix_only, run_alone

import banditcore


def saved(policy):
    file = io.BytesIO()
    policy.save(file)
    return file.getvalue()


@numbers.Real.register
class Signalling:
    """A number that raises a signal when it is read."""

    def __init__(self, value):
        self.value = value

    def __float__(self):
        signal.raise_signal(signal.SIGINT)
        return self.value


@pytest.fixture
def on_signal():
    before = signal.getsignal(signal.SIGINT)
    yield lambda action: signal.signal(signal.SIGINT, lambda *_: action())
    signal.signal(signal.SIGINT, before)


def long_update(policy, last):
    """The last reward is read once an earlier table has been learnt."""
    X, rewards, arms = log(policy, np.random.default_rng(0), 66_000)
    return policy.update_many(X, [*rewards[:-1].tolist(), last], arms)


def long_select(policy, last):
    """The last round is read once earlier ones have drawn."""
    Xs = np.zeros((40_000, 5, 3)) if policy.arms is None else np.zeros((180_000, 3))
    Xs = Xs.astype(object)
    Xs.flat[-1] = last
    return policy.select_many(Xs).tolist()


CALLS = {
    "select": lambda policy, x: policy.select([1, 2, x] if policy.arms else [[1, 2, x], [0, 1, 2]]),
    "update": lambda policy, x: policy.update({"a": 1, "b": 2, "c": x}, 1, policy.arms and "a"),
    "update_many": long_update,
    "select_many": long_select,
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("kind", ["LinTS", "GuardedLinUCB", "SupLinUCB"])
def test_a_handler_saves_the_state_before_the_call_which_goes_on(kind, arms, call, on_signal):
    policy = trained(kind, 3, 3, arms=arms)
    if arms:
        policy.remove_arm("b")
    twin, seen = copy.copy(policy), set()
    on_signal(lambda: seen.add((saved(policy), pickle.dumps(policy), repr(policy))))
    before = saved(twin), pickle.dumps(twin), repr(twin)
    assert CALLS[call](policy, Signalling(0.5)) == CALLS[call](twin, 0.5)
    assert seen == {before}
    assert_same_future(policy, twin)


def test_a_handler_cannot_change_the_policy_under_a_call(on_signal, rng):
    policy, twin = twins(trained("LinUCB", 3))
    for action in (
        lambda: policy.update(np.ones(3), 1.0),
        lambda: policy.select(rounds(policy, rng, 1)[0]),
        policy.reset,
        policy.reseed,
    ):
        on_signal(action)
        with pytest.raises(RuntimeError, match="signal handler"):
            policy.select([[1, 2, Signalling(3.0)]])
    assert_same_future(policy, twin)


def save_during_refits():
    policy = trained("LinUCB", 260, 100, arms=10)
    other = trained("LinUCB", 260, 200, arms=range(5, 20))
    twin, seen = copy.copy(policy), []

    def handler(*_):
        try:
            policy.add_arm(0)
        except RuntimeError:  # it is inside the call
            seen.append(saved(policy))
        except ValueError:
            pass

    signal.signal(signal.SIGALRM, handler)
    for call in (lambda each: each.forget(0.5), lambda each: each.merge(other)):
        before = saved(twin)
        call(twin)
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        call(policy)
        assert seen.pop() == before
        assert saved(policy) == saved(twin) != before


def save_while_waiting():
    policy, holding, seen = trained("LinUCB", 3), threading.Event(), []

    class Slow(Signalling):
        def __float__(self):
            holding.set()
            time.sleep(0.2)
            return self.value

    signal.signal(signal.SIGALRM, lambda *_: seen.append(saved(policy)))
    threading.Thread(target=policy.update, args=([1, 2, Slow(3.0)], 1.0)).start()
    holding.wait()
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    policy.select(np.ones((2, 3)))
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert banditcore.load(io.BytesIO(seen.pop())).n_updates == 61


@posix_only
@pytest.mark.parametrize("case", [save_during_refits, save_while_waiting])
def test_a_timer_can_save_during_forget_and_merge_or_a_wait_for_the_lock(case):
    run_alone(case, timeout=60)
