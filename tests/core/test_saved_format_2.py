"""Files of format 2 load whole, and answer as they did when written. They are never rewritten."""

import datetime as dt
import io
import json
import math
from pathlib import Path

import archives
import numpy as np
import pytest
from builders import POLICIES, update_each
from numpy.testing import assert_allclose, assert_array_equal

import banditcore

FOLDER = Path(__file__).parent / "saved" / "v2"
NAMES = [
    *POLICIES,
    *["shared", "mid-refit", "drift", "warm-up", "records", "sample", "catalogue"],
]


def number(i, j):
    """Data that depend on no random generator."""
    return math.sin((31 * i + j) ** 1.5)


def row(policy, i):
    if policy.n_features is not None:
        return [number(i, j) for j in range(policy.n_features)]
    return {
        "age": 40 + 20 * number(i, 0),
        "plan": ["free", "pro", "équipe", None][i % 4],
        "likes": ["art", "golf"][: i % 3],
        "seen": dt.datetime(2024, 1, 1) + dt.timedelta(hours=i % 97),
    } | ({"late": number(i, 1)} if i >= 270 else {})


def teach(policy, steps):
    arms = policy.arms and [policy.arms[i % 7 % len(policy.arms)] for i in steps]
    rewards = [2 + number(i, 0) * (i % 7 % 2) + number(i, 30) / 3 for i in steps]
    update_each(policy, [row(policy, i) for i in steps], rewards, arms)


def answers(policy):
    rows = [row(policy, i) for i in range(1000, 1006)]
    rounds = rows if policy.arms else [rows[:3], rows[3:]]
    found = []
    if isinstance(policy, banditcore.ScoringPolicy):
        found += [np.ravel(policy.estimate(rounds))]
    if isinstance(policy, banditcore.StagedPolicy):
        found += [[*stage.mean, *stage.width] for stage in policy.explain(rounds[0])]
    return np.concatenate(found).tolist()


def story(policy):
    """Its answers, and its choices, which show its random state."""
    rows = [row(policy, i) for i in range(2000, 2040)]
    choices = policy.select_many(rows if policy.arms else [rows[i::10] for i in range(10)])
    return {"answers": answers(policy), "choices": choices.tolist()}


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("name", NAMES)
def test_it_gives_the_recorded_answers(name):
    recorded = json.loads((FOLDER / "answers.json").read_text(encoding="utf-8"))[name]
    policy = banditcore.load(FOLDER / f"{name}.bandit")
    found = story(policy)
    assert_allclose(found["answers"], recorded["answers"], rtol=1e-8, atol=1e-8)
    assert found["choices"] == recorded["choices"]
    n_updates = policy.n_updates
    teach(policy, range(3000, 3300))
    assert policy.n_updates == n_updates + 300
    assert np.isfinite(answers(policy)).all()


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("name", NAMES)
def test_it_is_saved_again_as_it_was(name):
    """So nothing was dropped as it loaded, and the format has not changed."""
    path = FOLDER / f"{name}.bandit"
    banditcore.load(path).save(again := io.BytesIO())
    old, new = archives.unpack(path.read_bytes()), archives.unpack(again.getvalue())
    assert archives.header(old)["version"] == 2
    assert (old.keys(), archives.header(old)) == (new.keys(), archives.header(new))
    for member in archives.array_names(old):
        found, expected = (np.load(io.BytesIO(members[member])) for members in (new, old))
        assert_array_equal(found, expected, member, strict=True)
