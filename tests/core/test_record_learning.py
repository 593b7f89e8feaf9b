"""What a policy can learn from raw records, judged against the rule that made the rewards."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from builders import POLICIES, build
from processes import MEGABYTE, linux_only, peak_growth, run_alone

from banditcore import GuardedLinUCB, LinUCB

N, EARLY = 3000, 400


def accuracy(table, right, **hints):
    """On the last 300 rows, after a uniform log of the others. The right one of two arms pays."""
    right = np.asarray(right)
    arms = np.random.default_rng(1).integers(2, size=len(right) - 300)
    policy = GuardedLinUCB(arms=2, **hints)
    policy.update_many(table[:-300], arms == right[:-300], arms)
    assert policy.coef.shape[1] <= hints.get("max_features", 512)
    return np.mean(policy.means(table[-300:]).argmax(axis=1) == right[-300:])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def noise(rng):
    return pd.DataFrame({"u": rng.normal(size=N), "c": rng.choice(list("xyz"), N)})


def late(values, early):
    return pd.Series([early] * EARLY + list(values[EARLY:]), dtype=object)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e9)])
def test_a_band_in_any_unit(rng, noise, unit, origin):
    x = rng.normal(size=N)
    table = noise.assign(x=origin + unit * x)
    assert accuracy(table, abs(x) < 0.67) > 0.93
    assert accuracy(table, abs(x) < 0.67, curved=False) < 0.65


def test_an_interaction(rng, noise):
    x = rng.normal(size=N)
    assert accuracy(noise.assign(x=x), (x > 0) ^ (noise.c == "x")) > 0.88


def test_a_freak_value_does_not_set_the_scale(rng, noise):
    x = rng.normal(size=N)
    x[[0, 1000]] = 1e40
    assert accuracy(noise.assign(x=x), x > 0.3) > 0.93


@pytest.mark.parametrize("early", [None, 5.0])
def test_a_number_that_is_missing_or_constant_at_first(rng, noise, early):
    x = rng.normal(size=N)
    assert accuracy(noise.assign(x=late(1e6 + x, early)), abs(x) < 0.67) > 0.88


def test_an_interaction_with_a_late_field(rng, noise):
    x = rng.normal(size=N)
    assert accuracy(noise.assign(x=late(x, None)), (x > 0) ^ (noise.u > 0)) > 0.8


@pytest.mark.parametrize("shift", [1.0, -1000.0])
def test_a_number_that_leaves_its_range(rng, noise, shift):
    x = rng.random(N)
    table = noise.assign(x=x + shift * (np.arange(N) >= EARLY))
    assert accuracy(table, abs(x - 0.6) < 0.25) > 0.88


@pytest.mark.parametrize("early", [None, "old"])
def test_categories_that_come_late(rng, noise, early):
    codes = rng.integers(20, size=N)
    assert accuracy(noise.assign(x=late([f"c{c}" for c in codes], early)), codes % 2) > 0.97


@pytest.mark.parametrize("start", [0, EARLY])
@pytest.mark.parametrize("field", ["u", "flag"])
def test_that_a_field_is_missing(rng, noise, field, start):
    missing = (rng.random(N) < 0.4) & (np.arange(N) >= start)
    table = noise.assign(flag=rng.choice(["yes", "no"], N))
    assert accuracy(table.assign(**{field: table[field].mask(missing)}), missing) > 0.97


def test_tags(rng, noise):
    tags = [rng.choice(list("abcdefgh"), rng.integers(6)).tolist() for _ in range(N)]
    assert accuracy(noise.assign(x=tags), ["a" in row for row in tags]) > 0.97


def test_the_calendar_of_a_stream(noise):
    times = pd.date_range("2024-01-01", periods=N, freq="17min")
    assert accuracy(noise.assign(x=times), times.day_of_week >= 5) > 0.95
    assert accuracy(noise.assign(x=times.time), (times.hour >= 9) & (times.hour < 17)) > 0.95


def test_durations(rng, noise):
    days = rng.exponential(size=N)
    assert accuracy(noise.assign(x=[dt.timedelta(days=d) for d in days]), days > 1) > 0.93


@pytest.mark.parametrize(("start", "budget"), [(0, 512), (EARLY, 512), (0, 64)])
def test_an_embedding_even_if_it_has_to_share_columns(rng, noise, start, budget):
    topics = rng.normal(size=(N, 4))
    vectors = [None] * start + list(topics @ rng.normal(size=(4, 150)))[start:]
    assert accuracy(noise.assign(x=vectors), topics[:, 0] > 0, max_features=budget) > 0.9


@pytest.mark.parametrize("budget", [64, 512])
@pytest.mark.parametrize("start", [0, 2000])
def test_junk_cannot_crowd_out_a_useful_field(rng, start, budget):
    n = 4000
    codes = rng.integers(4, size=n)
    rows = [
        {"id": f"u{i}", "serial": i, "text": f"order {rng.random()}", f"key{i}": 1}
        | {f"many{k}": f"v{rng.integers(10**k)}" for k in (2, 3, 6)}
        | {f"word{w}": 1 for w in rng.zipf(1.3, size=5)}
        | {"useful": f"c{codes[i]}" if i >= start else None}
        for i in range(n)
    ]
    assert accuracy(rows, codes % 2, max_features=budget) > 0.95


def test_more_fields_than_columns(rng):
    X = rng.normal(size=(N, 1)) + rng.normal(size=(N, 100))
    assert accuracy(X, X.mean(axis=1) > 0, max_features=32, curved=False) > 0.85


def test_many_fields_that_come_together(rng, noise):
    X = rng.normal(size=(N, 60))
    X[:EARLY] = np.nan
    assert accuracy(noise.join(pd.DataFrame(X)), X[:, 59] + X[:, 0] > 0) > 0.8  # either alone: 0.75


def test_a_policy_with_a_sample_still_learns_what_the_sample_lacks(rng, noise):
    codes, x = rng.integers(6, size=N), rng.normal(size=N)
    sample = noise.assign(id=[f"u{i}" for i in range(N)])[:100]
    table = noise.assign(id=[f"v{i}" for i in range(N)])
    assert accuracy(table.assign(c=[f"c{c}" for c in codes]), codes % 2, sample=sample) > 0.97
    assert accuracy(table.assign(x=x), x > 0, sample=sample) > 0.93


@pytest.mark.parametrize("kind", POLICIES)
@pytest.mark.parametrize("shared", [False, True])
def test_every_policy_plays_from_a_cold_start(rng, kind, shared):
    options = {"alpha": 0.3} if kind == "SupLinUCB" else {}
    policy = build(kind, None, arms=None if shared else 2, max_features=16, **options)
    rewards = []
    for side in rng.integers(2, size=1500).tolist():
        record = {"side": "LR"[side]}
        offered = [{"offer": f"{arm}{side}"} for arm in range(2)]
        arm = policy.select(offered if shared else record)
        rewards.append(arm == side)
        policy.update(*((offered[arm], rewards[-1]) if shared else (record, rewards[-1], arm)))
    assert np.mean(rewards[-300:]) > 0.85


def test_the_first_few_rows_already_count():
    policy = LinUCB(arms=["a", "b"], alpha=0)
    for plan, arm, reward in [("pro", "a", 1), ("free", "a", 0), ("pro", "b", 0), ("free", "b", 1)]:
        policy.update({"plan": plan}, reward, arm)
    assert list(policy.select_many([{"plan": "pro"}, {"plan": "free"}])) == ["a", "b"]


def learns_a_million_categories():
    n = 1_000_000
    table = pd.DataFrame({"id": np.arange(n), "x": np.arange(n) % 7})
    policy, zeros = LinUCB(arms=1, categorical=["id"], curved=False), np.zeros(n, int)
    assert peak_growth(lambda: policy.update_many(table, zeros, zeros)) < 30 * MEGABYTE
    assert policy.coef.shape == (1, 8)


@linux_only
@pytest.mark.address_limit
def test_a_long_table_of_ids_takes_little_memory():
    run_alone(learns_a_million_categories)
