"""The encoder is part of its policy: one transaction, one lock and one saved file."""

import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import archives
import numpy as np
import pandas as pd
import pytest
from builders import POLICIES, build, saved, update_each
from customers import ARMS, WARM_UP, changing_customers, customers, log_of, taught
from numpy.testing import assert_allclose

import banditcore
from banditcore import LinUCB

ROWS = changing_customers(500)


def loaded(data):
    return banditcore.load(io.BytesIO(data))


@pytest.mark.parametrize("kind", POLICIES)
@pytest.mark.parametrize(("arms", "n_rows"), [(ARMS, 0), (ARMS, 100), (None, 7), (ARMS, 285)])
def test_a_saved_policy_resumes_exactly(kind, arms, n_rows):
    policy = taught(ROWS[:n_rows], kind, arms, max_features=128)
    twins = [loaded(saved(policy)), pickle.loads(pickle.dumps(policy))]
    for each in (policy, *twins):
        update_each(each, *log_of(ROWS[n_rows:350], arms))
    assert saved(twins[0]) == saved(twins[1]) == saved(policy)


def test_it_opens_on_any_back_end(backend):
    with banditcore.use_backend("blas"):
        policy = taught(ROWS)
    assert_allclose(loaded(saved(policy)).means(ROWS), policy.means(ROWS), atol=1e-9)


def test_no_record_outlasts_the_warm_up():
    rows = [{"name": f"person{i % 3}", "x": i + 0.123456789} for i in range(WARM_UP)]
    number = np.float64(rows[77]["x"]).tobytes()
    during, after = saved(taught(rows[:-1])), saved(taught(rows))
    assert number in during and number not in after
    assert b"person" not in during + after


FAULTS = [
    ({"age": "34"}, TypeError, "field 'age', has changed kind from number to category"),
    ({"plan": 3}, TypeError, "field 'plan', has changed kind from category to number"),
    ({"seen": "2024-01-01"}, TypeError, "field 'seen', has changed kind from date"),
    ({"taste": [1.0]}, ValueError, "field 'taste', is a vector of length 1, but it had length 3"),
    ({"new": np.inf}, ValueError, "field 'new', is infinite"),
    ({"new": 10**400}, ValueError, "field 'new', is too large"),
    ({"new": 1j}, TypeError, "field 'new', holds a complex"),
    ({"new": ["a", 1]}, TypeError, "field 'new', mixes numbers with tags"),
    ({"new": np.ones(20_000)}, ValueError, "limit of 4,096 fields and 16,384 values"),
    (dict.fromkeys(range(5000), 1), ValueError, "limit of 4,096 fields"),
    ("text", TypeError, "must be a record"),
]


@pytest.mark.parametrize("n_rows", [7, 100, 270])
def test_a_call_that_raises_changes_nothing(n_rows):
    policy = taught(ROWS[:n_rows], "GuardedLinUCB")
    before = saved(policy)
    for record, error, message in FAULTS:
        with pytest.raises(error, match=message):
            policy.select(record)
        with pytest.raises(error, match=message):
            policy.update(record, 1, "a")
    for record, error, message in FAULTS[::3]:
        with pytest.raises(error, match=f"X, row 200.*{message}"):
            policy.update_many([*ROWS[200:400], record], np.ones(201), ["a"] * 201)
    with pytest.raises(ValueError, match="rewards, row 199"):
        policy.update_many(ROWS[200:400], [1] * 199 + [np.nan], ["a"] * 200)
    with pytest.raises(ValueError, match="reward is NaN"):
        policy.update({"new": 1}, np.nan, "a")
    with pytest.raises(KeyError):
        policy.update({"new": 1}, 1, "unknown")
    assert saved(policy) == before


def test_a_kind_is_known_from_its_first_row():
    with pytest.raises(TypeError, match="X, row 1, field 'x', has changed kind"):
        taught([{"x": 1}, {"x": "1"}])
    with pytest.raises(TypeError, match="sample, row 1, field 'x', has changed kind"):
        LinUCB(sample=[{"x": 1}, {"x": "1"}])


@pytest.mark.parametrize("n_rows", [0, 7, 270])
def test_a_call_that_learns_nothing_changes_nothing(n_rows):
    policy = taught(ROWS[:n_rows], ties="first")
    before = saved(policy)
    policy.select_many(ROWS)
    policy.update({"new": 1}, 1, "a", weight=0)
    policy.update({"new": 1}, 1, "gone", unknown="skip")
    policy.update_many(ROWS, np.ones(500), ["gone"] * 500, unknown="skip")
    policy.update_many([], [], [])
    assert saved(policy) == before


def test_a_save_from_inside_a_batch_has_none_of_it():
    policy = taught(ROWS[:100])
    before, during = saved(policy), []

    class Interrupting(dict):
        def values(self):
            during.append(saved(policy))
            return super().values()

    policy.update_many(*log_of([*ROWS[100:], Interrupting(ROWS[0])]))
    assert during == [before]


def test_new_columns_leave_the_old_answers_alone():
    policy = taught(ROWS[:WARM_UP])
    means, widths = policy.estimate(ROWS[:50])
    width = policy.coef.shape[1]
    policy.update_many(ROWS[WARM_UP:], np.ones(500 - WARM_UP), ["b"] * (500 - WARM_UP))
    assert policy.coef.shape[1] > width
    after = policy.estimate(ROWS[:50])
    assert_allclose([after.mean[:, 0], after.width[:, 0]], [means[:, 0], widths[:, 0]], atol=1e-9)


def test_forgetting_and_changes_of_arms_survive_the_replays():
    rows, rewards, arms = log_of(ROWS[:300], ["a", "b", "c"])
    policy = LinUCB(arms=["a", "b", "c", "copy"])
    policy.update_many(rows[:50], rewards[:50], arms[:50])
    policy.forget(0.5)
    policy.copy_arm("a", "copy")
    policy.remove_arm("c")
    policy.add_arm("c")
    policy.update_many(rows[50:], rewards[50:], arms[50:])

    early = np.arange(300) < 50
    weights = np.where(early, np.where(np.equal(arms, "c"), 1e-30, 0.5), 1)
    plain, copied = LinUCB(arms=["a", "b", "c"]), LinUCB(arms=1)
    plain.update_many(rows, rewards, arms, weights=weights)
    copied.update_many(
        rows, rewards, [0] * 300, weights=np.where(early & np.equal(arms, "a"), 0.5, 1e-30)
    )
    assert_allclose(policy.means(rows)[:, [0, 1, 3]], plain.means(rows), atol=1e-7)
    assert_allclose(policy.means(rows)[:, 2], copied.means(rows)[:, 0], atol=1e-7)
    assert policy.n_updates == 300


@pytest.mark.parametrize("sample", [None, ROWS[:50]])
def test_reset_gives_a_new_policy(sample):
    policy = taught(ROWS, sample=sample)
    policy.reset()
    assert saved(policy) == saved(taught([], sample=sample))


def test_shards_with_one_sample_add_up_to_the_whole():
    rows, rewards, arms = log_of(ROWS)
    whole = taught(ROWS, sample=ROWS[:100])
    first, second = (LinUCB(arms=ARMS, sample=pd.DataFrame(ROWS[:100])) for _ in range(2))
    first.update_many(rows[:270], rewards[:270], arms[:270])
    second.update_many(rows[270:], rewards[270:], arms[270:])
    first.merge(loaded(saved(second)))
    assert_allclose(first.means(ROWS), whole.means(ROWS), atol=1e-7)
    assert set(first.feature_names) == set(whole.feature_names)


def test_other_shards_are_refused():
    policy = taught([{"late": 1}], sample=ROWS[:100])
    before = saved(policy)
    for other, error, message in [
        (taught(ROWS[:9]), ValueError, "same sample="),
        (taught(ROWS[:9], sample=ROWS[1:101]), ValueError, "another sample"),
        (taught([{"late": "a"}], sample=ROWS[:100]), TypeError, "field 'late', has changed kind"),
        (LinUCB(3, arms=ARMS), ValueError, "n_features"),
    ]:
        with pytest.raises(error, match=message):
            policy.merge(other)
    assert saved(policy) == before


def test_threads_share_a_growing_policy():
    policy = LinUCB(arms=ARMS)

    def play(row):
        policy.update(row, 1, policy.select(row))
        return policy.means([row, row]).shape

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(play, ROWS)) == {(2, 2)}
    assert policy.n_updates == policy.arm_counts.sum() == len(ROWS)


@pytest.mark.parametrize("n_rows", [20, 330])
def test_an_altered_file_is_refused_or_works(n_rows):
    members = archives.unpack(saved(taught(ROWS[:n_rows], max_features=64)))
    refused = 0
    for name in (name for name in members if name.startswith("records/")):
        array = np.load(io.BytesIO(members[name]))
        for altered in (array[1:], array + 1, array - 1, array + 10**6):
            try:
                policy = loaded(archives.pack(members | {name: archives.npy(altered)}))
            except ValueError:
                refused += 1
                continue
            try:
                policy.update_many(*log_of(ROWS[n_rows:][:13]))
            except (TypeError, ValueError) as error:
                assert "field" in str(error) or "values, where" in str(error)
            else:
                assert np.isfinite(policy.means(ROWS[n_rows])).all()
    assert refused > 80


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"categorical": "zip"}, TypeError, "categorical must be a list"),
        ({"max_features": 7}, ValueError, "max_features must be at least 8"),
        ({"curved": 1}, TypeError, "curved must be True or False"),
        ({"sample": []}, ValueError, "sample has no rows"),
        ({"feature_names": ["a"]}, TypeError, "feature_names needs n_features"),
        ({"n_features": 3, "ignore": ["a"]}, TypeError, "ignore is for records"),
    ],
)
def test_bad_hints(options, error, message):
    with pytest.raises(error, match=message):
        LinUCB(**options)


def test_hints_are_parameters_but_a_sample_is_not():
    policy = build("LinUCB", None, ignore={"b", "a"}, curved=False, sample=customers(9))
    parameters = copy.deepcopy(policy).parameters
    assert (parameters["ignore"], parameters["curved"]) == (["a", "b"], False)
    assert "sample" not in parameters and policy.n_features is None


def erratic_rows(rng, n):
    """Fields of every kind, which start, stop, jump and go missing at random."""
    makers = [
        lambda i, size: rng.normal() * 10.0 ** (size - 20),
        lambda i, size: rng.random() + size * (i // 150),
        lambda i, size: i,
        lambda i, size: 0.1 + 0.2 if i % 2 else 0.3,
        lambda i, size: float(rng.random() < 1 / size),
        lambda i, size: f"v{rng.integers(size**2)}",
        lambda i, size: {f"t{k}" for k in rng.integers(size, size=3)},
        lambda i, size: np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size) + i // 400),
        lambda i, size: np.datetime64("2024-01-01") + np.timedelta64(i * size, "h"),
    ]
    rows = [{} for _ in range(n)]
    for name in range(rng.choice([1, 4, 20])):
        make, size = makers[rng.integers(len(makers))], int(rng.integers(1, 50))
        share, start = rng.choice([0.05, 0.6, 1, 1]), rng.choice([0, 0, 20, 300])
        for i in range(start, rng.choice([n, n, n // 2])):
            if rng.random() < share:
                rows[i][f"f{name}"] = make(i, size)
    return rows


def test_erratic_records_keep_to_the_budget_and_resume(effort):
    for seed in range(12 * effort):
        rng = np.random.default_rng(seed)
        rows, rewards, arms = log_of(erratic_rows(rng, 600))
        hints = {"max_features": int(rng.choice([8, 21, 100, 512])), "curved": seed % 3 > 0}
        hints["sample"] = rows[:: rng.integers(1, 300)] if seed % 4 == 3 else None
        whole, resumed, cut = taught(rows, **hints), taught([], **hints), rng.integers(600)
        resumed.update_many(rows[:cut], rewards[:cut], arms[:cut])
        resumed = loaded(saved(resumed))
        update_each(resumed, rows[cut:], rewards[cut:], arms[cut:])
        assert_allclose(loaded(saved(resumed)).means(rows), whole.means(rows), atol=1e-7)
        assert whole.coef.shape[1] <= hints["max_features"]
        assert all(np.isfinite(field.effect) for field in whole.summary().fields)
