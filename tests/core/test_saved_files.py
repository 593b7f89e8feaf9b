"""Files of every released format load whole. They are never rewritten."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from builders import (
    POLICIES,
    STAGED,
    assert_estimates,
    assert_explains,
    assert_free_offset,
    assert_same_future,
    build_pair,
    log,
    teach,
)

import banditcore

SAVED = Path(__file__).parent / "saved"
LAYOUTS = {
    "shared": {},
    "per-arm": {"arms": ("news", 0, "0", "untrained"), "fit_intercept": True},
}
DEFAULTS_THEN = {
    "GuardedLinUCB": {"ridge": 1.0, "patience": 24.0, "stage_ratio": 2.0, "half_life": math.inf},
    "LinUCB": {"alpha": 1},
    "LinTS": {"alpha": 1},
    "SquareCB": {"gamma_scale": 10},
}
NAMES = ("age", "visits", "prix en €")


def waves(*shape):
    """Data that depend on no random generator."""
    return np.sin(np.arange(np.prod(shape)) ** 1.5).reshape(shape)


def lesson(layout):
    X = waves(200, 3)
    return (
        X,
        2 + X @ [1, -2, 0.5] + np.cos(np.arange(200)),
        (["news", 0, "0"] * 67)[:200] if LAYOUTS[layout] else None,
    )


def rounds_for(layout):
    return waves(30, 3) if LAYOUTS[layout] else waves(30, 4, 3)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", POLICIES)
@pytest.mark.parametrize("version", ["v1"])
def test_a_released_file_holds_what_it_was_taught(version, kind, layout):
    policy = banditcore.load(SAVED / version / f"{kind}-{layout}.bandit")
    fresh, plain = build_pair(kind, 3, **LAYOUTS[layout], **DEFAULTS_THEN.get(kind, {}))
    teach(fresh, plain, lesson(layout))
    if kind == "GuardedLinUCB":  # its offset was refitted at every row
        plain.fit(4)
    assert type(policy) is type(fresh)
    assert (policy.parameters, policy.arms) == (fresh.parameters, fresh.arms)
    assert (policy.feature_names, policy.n_updates) == (NAMES, 200)
    assert list(policy.arm_counts) == list(fresh.arm_counts)
    for X in rounds_for(layout):
        if kind in STAGED:
            assert_explains(policy, plain, X)
        if kind != "SupLinUCB":
            assert_estimates(policy, plain, X)

    # What the policy chose just after it was saved, which shows that its random state is whole.
    choices = json.loads((SAVED / version / "choices.json").read_text(encoding="utf-8"))
    assert list(policy.select_many(rounds_for(layout))) == choices[f"{kind}-{layout}"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_released_guide_is_ridge_regression_with_a_free_offset_and_goes_on_learning(layout, rng):
    policy = banditcore.load(SAVED / "v1" / f"GuardedLinUCB-{layout}.bandit")
    rows = lesson(layout)
    assert_free_offset(policy, *rows, tolerance=1e-9)
    more = log(policy, rng, 2000)
    policy.update_many(*more)
    arms = rows[2] and rows[2] + more[2]
    assert_free_offset(policy, np.vstack([rows[0], more[0]]), [*rows[1], *more[1]], arms, 0.1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", POLICIES)
def test_a_released_pickle_holds_what_its_file_does(kind, layout):
    """The pickle was made by 0.1.0, from the policies in the files."""
    unpickled = pickle.loads((SAVED / "v1.pickle").read_bytes())[f"{kind}-{layout}"]
    assert_same_future(unpickled, banditcore.load(SAVED / "v1" / f"{kind}-{layout}.bandit"))
