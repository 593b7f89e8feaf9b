"""Long calls release the GIL and can be stopped."""

import copy
import pickle
import signal
import sys
import threading

import numpy as np
import pytest
from builders import STAGED, trained
from processes import posix_only, run_alone


def interrupt(original, method, *args):
    """Returns a copy of the policy, whose call a signal from another Python thread has stopped."""
    for _ in range(20):  # on a busy machine, the signal may come before the call or after it
        policy = copy.copy(original)
        before = pickle.dumps(policy)
        timer = threading.Timer(0.002, signal.raise_signal, [signal.SIGINT])
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            getattr(policy, method)(*args)
            timer.join()
        if any(str(entry.path).endswith(".pyx") for entry in caught.traceback):
            assert pickle.dumps(policy) == before, f"{method} has changed the policy"
            return policy
    pytest.fail(f"{method} was never interrupted")


def interrupt_long_calls():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)  # so that the timer runs only if the call releases the GIL
    X = np.random.default_rng(0).random((20_000, 200))
    for kind in ("LinUCB", *STAGED):
        policy = interrupt(trained(kind, 200, 1), "update_many", X, X[:, 0].copy())
        policy.update(X[0], 1.0)
        assert policy.n_updates == 2

    # Left alone, each of these would outlast the time that the test allows.
    policy = trained("LinTS", 8, 1000, arms=100_000, probability_draws=10**7)
    interrupt(policy, "select_many", X.reshape(-1, 8))
    interrupt(policy, "rank_many", X.reshape(-1, 8), 2)
    interrupt(policy, "probabilities", X[0, :8])
    interrupt(policy, "decide", X[0, :8])

    policy = trained("LinUCB", 250, 200, arms=30)
    interrupt(policy, "forget", 0.5)
    interrupt(policy, "merge", copy.copy(policy))


@posix_only
def test_ctrl_c_stops_a_long_call_and_leaves_the_policy_as_it_was():
    run_alone(interrupt_long_calls)
