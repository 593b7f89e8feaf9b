import copy
import io
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import banditcore
from banditcore import Candidates, GuardedLinUCB, LinUCB
from banditcore.policies import persistence

N_KNOWN = 60


class World:
    """A mean is bilinear in the user and the item, each with a constant. Some items come late."""

    def __init__(self, own_effect=0.0):
        self.rng = np.random.default_rng(0)
        self.items = self.rng.normal(size=(N_KNOWN + 20, 4))
        self.thetas = np.c_[self.items, np.ones(len(self.items))] @ self.rng.normal(size=(5, 4)) / 3
        self.thetas[:, -1] += own_effect * self.rng.normal(size=len(self.items))
        self.probes = self.users(50)

    def users(self, count):
        return 100 + 20 * self.rng.normal(size=(count, 3))

    def means(self, users):
        return np.c_[(users - 100) / 20, np.ones(len(users))] @ self.thetas.T + 5

    def rows(self, count, arms=range(N_KNOWN)):
        users, played = self.users(count), self.rng.choice(arms, count)
        rewards = self.means(users)[np.arange(count), played] + 0.2 * self.rng.normal(size=count)
        return users, rewards, played

    def features(self, arms):
        return {arm: self.items[arm] for arm in arms}

    def policy(self, n_features=3, **options):
        options = {"half_life": math.inf, "seed": 0} | options
        return GuardedLinUCB(n_features, arm_features=self.features(range(N_KNOWN)), **options)

    def error_on_new_items(self, policy):
        """As a share of the spread between them."""
        late, policy = range(N_KNOWN, len(self.items)), copy.copy(policy)
        policy.add_arms(self.features(late))
        truth = self.means(self.probes)[:, late]
        errors = policy.means(self.probes)[:, -len(late) :] - truth
        return np.sqrt(np.mean(errors**2) / truth.var(axis=1).mean())


def assert_posterior_of_its_prior(policy, users, rewards, played, weights):
    """Each arm's means are those of a ridge regression around what an untrained twin gets."""
    policy = copy.copy(policy)
    policy.forget(1 - 1e-15)  # which ends any pass over the arms
    centre, scale, precision = map(policy._read, ("centre", "scale", "precision"))
    rows = np.c_[(users - centre[:-1]) * scale[:-1], np.ones(len(users))]
    for position, (arm, features) in enumerate(
        zip(policy.arms, policy._arm_features(), strict=True)
    ):
        policy._add_arms([f"twin of {arm}"], "label", features[None].copy())
        means, own = policy.means(users), played == arm
        weighted = rows[own].T * weights[own]
        departure = np.linalg.solve(
            weighted @ rows[own] + np.diag(precision), weighted @ (rewards - means[:, -1])[own]
        )
        np.testing.assert_allclose(means[:, position], means[:, -1] + rows @ departure, atol=1e-7)


@pytest.mark.parametrize("backend", banditcore.available_backends())
@pytest.mark.parametrize("n_features", [3, None])
def test_a_new_item_starts_from_what_items_like_it_taught(backend, n_features):
    world = World()
    with banditcore.use_backend(backend):
        policy = world.policy(n_features)
    policy.update_many(*world.rows(1500))
    assert world.error_on_new_items(policy) < 0.2


def test_an_item_departs_from_its_kind():
    world = World(own_effect=1)
    policy = world.policy()
    policy.update_many(*world.rows(3000))
    errors = policy.means(world.probes) - world.means(world.probes)[:, :N_KNOWN]
    assert errors.std() < 0.1


def test_every_change_leaves_each_arm_the_posterior_of_its_prior():
    world = World(own_effect=0.3)
    policy, shard = world.policy(), world.policy()
    first, second, third = world.rows(300), world.rows(200), world.rows(90)
    second[0][:] += 15  # other units
    first[1][:3] = second[1][:3] = 3, 7, 5  # so that none is taken for a freak
    policy.update_many(*first)
    policy.forget(0.5)
    policy.change_arm(3, world.items[70])
    policy.remove_arms([0, 10])
    shard.update_many(*second)
    shard.change_arm(5, world.items[71])
    policy.merge(shard, unknown="skip")
    for row in zip(*third, strict=True):
        policy.update(*row, unknown="skip")
        policy.change_arm(7, world.rng.normal(size=4))
    columns = [np.concatenate(parts) for parts in zip(first, second, third, strict=True)]
    assert_posterior_of_its_prior(policy, *columns, np.repeat([0.5, 1], [300, 290]))


def test_changing_an_item_and_changing_it_back_leaves_no_trace():
    world = World()
    policy = world.policy()
    policy.update_many(*world.rows(200))
    before = policy.means(world.probes)
    policy.change_arms({1: world.items[70], 2: world.items[71]})
    assert np.abs(policy.means(world.probes) - before)[:, 1:3].max() > 0.1
    policy.change_arms(world.features([1, 2]))
    np.testing.assert_allclose(policy.means(world.probes), before)


def test_a_copy_has_the_rows_of_its_source_and_its_own_features():
    world = World()
    policy = world.policy()
    policy.update_many(*world.rows(200))
    changed = copy.copy(policy)
    changed.change_arm(1, world.items[2])
    policy.copy_arm(1, 2)
    np.testing.assert_allclose(policy.means(world.probes)[:, 2], changed.means(world.probes)[:, 1])


def retire_all_but_two(world, policy):
    policy.update_many(*world.rows(1000))
    policy.remove_arms(range(2, N_KNOWN))


@pytest.mark.parametrize("n_features", [3, None])
def test_lessons_of_retired_items_stay(n_features):
    world = World()
    policy = world.policy(n_features)
    retire_all_but_two(world, policy)
    policy.update_many(*world.rows(3000, [0, 1]))
    assert world.error_on_new_items(policy) < 0.2


def test_lessons_of_retired_items_are_merged_widened_and_forgotten():
    world = World()
    policy, shard = world.policy(), world.policy()
    retire_all_but_two(world, shard)
    policy.update_many(*world.rows(30, [0, 1]))
    policy.merge(shard, unknown="raise")
    assert world.error_on_new_items(policy) < 0.3

    wide = policy.widened(12)
    users, rewards, played = world.rows(1000, [0, 1])
    wide.update_many(np.pad(users, [(0, 0), (0, 9)]), rewards, played)
    errors = wide.means(np.pad(world.probes, [(0, 0), (0, 9)])) - world.means(world.probes)[:, :60]
    assert errors.std() < 0.3 * world.means(world.probes).std()

    policy.forget(0)
    policy.update_many(*world.rows(1000, [0, 1]))
    assert world.error_on_new_items(policy) > 0.5


def test_items_that_each_live_briefly_teach_their_kind():
    world = World()
    policy = world.policy()
    policy.remove_arms(range(1, N_KNOWN))
    for label in range(1000, 1400):
        item = label % N_KNOWN
        policy.add_arm(label, world.items[item])
        policy.update_many(*world.rows(4, [item])[:2], [label] * 4)
        policy.remove_arm(label)
    assert world.error_on_new_items(policy) < 0.25


def test_the_effects_follow_drift():
    world = World()
    policy = world.policy(half_life=None)
    for _ in range(2):
        world.thetas *= -1
        for row in zip(*world.rows(3000), strict=True):
            policy.update(*row)
    assert world.error_on_new_items(policy) < 0.3


def test_choices_depend_on_no_unit():
    world = World(own_effect=0.3)
    users, rewards, played = world.rows(400)
    policy = world.policy()
    scaled = GuardedLinUCB(
        3, arm_features=dict(enumerate(1000 * world.items[:N_KNOWN] + 7)), half_life=math.inf
    )
    policy.update_many(users, rewards, played)
    scaled.update_many(users / 50, 30 * rewards - 4, played)
    np.testing.assert_allclose(
        (scaled.means(world.probes / 50) + 4) / 30, policy.means(world.probes), atol=1e-3
    )


@pytest.mark.parametrize("n_features", [3, None])
def test_a_loaded_policy_goes_on_as_the_original(n_features):
    world = World(own_effect=0.3)
    policy = world.policy(n_features)
    policy.update_many(*world.rows(300))
    policy.remove_arms([4, 9])
    policy.add_arm("late", world.items[70])
    file = io.BytesIO()
    policy.save(file)
    twins = [banditcore.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(policy))]
    rows = world.rows(300)
    for each in policy, *twins:
        each.add_arm("later", world.items[71])
        each.update_many(*rows, unknown="skip")
    for twin in twins:
        assert twin.arms == policy.arms
        np.testing.assert_array_equal(twin.scores(world.probes), policy.scores(world.probes))


@pytest.mark.parametrize("spoil", [lambda a: a[1:], lambda a: a[:, 1:], lambda a: a * np.nan])
def test_saved_features_are_checked(spoil):
    header, arrays = persistence.snapshot(World().policy())
    with pytest.raises(ValueError, match="arm features"):
        persistence.restore(header, arrays | {"arm_features": spoil(arrays["arm_features"])})


def test_all_ways_to_ask_agree_on_untrained_items():
    world = World()
    policy = world.policy()
    policy.update_many(*world.rows(300, range(30)))
    policy.remove_arm(2)
    listed = policy.means(world.probes[0], Candidates([50, 1, 40]))
    means = policy.means(world.probes)
    np.testing.assert_allclose(listed, means[0, [49, 1, 39]])
    np.testing.assert_allclose(
        means, policy.offset + world.probes @ policy.coef.T + policy.intercept
    )
    ranks = policy.rank_many(world.probes, 3)
    np.testing.assert_array_equal(ranks, [policy.rank(user, 3) for user in world.probes])


def test_threads_may_learn_while_items_come_and_go():
    world = World()
    policy, rows = world.policy(), world.rows(1000)

    def learn():
        for row in zip(*rows, strict=True):
            policy.update(*row)
            policy.rank(row[0], 3)

    def churn(name):
        for i in range(300):
            policy.add_arm(f"{name}{i}", world.items[i % 80])
            policy.remove_arm(f"{name}{i}")

    with ThreadPoolExecutor(3) as pool:
        for job in [pool.submit(learn), pool.submit(churn, "a"), pool.submit(churn, "b")]:
            job.result()
    alone = world.policy()
    for row in zip(*rows, strict=True):
        alone.update(*row)
    np.testing.assert_allclose(policy.means(world.probes), alone.means(world.probes), atol=1e-6)


FILMS = {
    f"film {i}": {"genres": [["drama"], ["comedy"], ["war", "drama"]][i % 3], "year": 1950 + i}
    for i in range(30)
}


def teach_that_the_young_like_comedy(policy):
    rng = np.random.default_rng(0)
    ages, played = rng.uniform(15, 75, 1500), rng.choice(list(FILMS), 1500)
    comedy = np.array([FILMS[film]["genres"] == ["comedy"] for film in played])
    policy.update_many({"age": ages}, comedy == (ages < 45), played)


def test_records_of_users_and_items_interact():
    policy = GuardedLinUCB(arm_features=FILMS, seed=0)
    teach_that_the_young_like_comedy(policy)
    policy.add_arms({"fun": {"genres": ["comedy", "unheard of"]}, "sad": {"genres": ["drama"]}})
    assert policy.select({"age": 20}, available=["fun", "sad"]) == "fun"
    assert policy.select({"age": 70}, available=["fun", "sad"]) == "sad"
    policy.reset()
    assert np.ptp(policy.means({"age": 20})) == 0


def test_a_frame_is_read_as_its_records():
    frame = pytest.importorskip("pandas").DataFrame.from_dict(FILMS, orient="index")
    policies = [GuardedLinUCB(arm_features=films, seed=0) for films in (FILMS, frame)]
    for policy in policies:
        teach_that_the_young_like_comedy(policy)
    assert policies[0].arms == policies[1].arms
    np.testing.assert_array_equal(*(policy.means({"age": 20}) for policy in policies))


def test_hints_apply_to_items():
    films = {i: {"studio": i % 3, "note": i} for i in range(30)}
    policy = GuardedLinUCB(1, arm_features=films, categorical=["studio"], ignore=["note"])
    played = np.random.default_rng(0).integers(30, size=300)
    policy.update_many(np.ones((300, 1)), played % 3 == 1, played)
    policy = copy.copy(policy)
    policy.add_arms({100 + studio: {"studio": studio, "note": "text"} for studio in range(3)})
    np.testing.assert_allclose(policy.means([1])[-3:], [0, 1, 0], atol=0.1)


@pytest.mark.parametrize(
    ("error", "match", "call"),
    [
        (TypeError, "use GuardedLinUCB", lambda: LinUCB(arm_features=FILMS)),
        (TypeError, "not both", lambda: GuardedLinUCB(arms=3, arm_features=FILMS)),
        (TypeError, "learnt prior", lambda: GuardedLinUCB(arm_features=FILMS, ridge=1)),
        (TypeError, "learnt prior", lambda: GuardedLinUCB(arm_features=FILMS, fit_intercept=False)),
        (TypeError, "must be a dict", lambda: GuardedLinUCB(arm_features=list(FILMS))),
        (ValueError, "is empty", lambda: GuardedLinUCB(arm_features={})),
        (ValueError, "apart", lambda: GuardedLinUCB(arm_features={1: {"a": 1}, 2: {"a": 1}})),
        (TypeError, "no features", lambda: GuardedLinUCB(arms=2).add_arm(2, {"a": 1})),
        (TypeError, "no features", lambda: GuardedLinUCB(arms=2).add_arms(FILMS)),
        (TypeError, "no features", lambda: GuardedLinUCB().change_arm(0, {"a": 1})),
    ],
)
def test_what_cannot_take_arm_features_says_so(error, match, call):
    with pytest.raises(error, match=match):
        call()


@pytest.mark.parametrize(
    ("error", "match", "call"),
    [
        (TypeError, "needs features", lambda p: p.add_arm("new")),
        (TypeError, "must be a dict", lambda p: p.add_arms(["new"])),
        (TypeError, "year", lambda p: p.add_arms({"a": {}, "b": {"year": "1999"}})),
        (ValueError, "already an arm", lambda p: p.add_arms({"a": {}, "film 1": {}})),
        (KeyError, "nobody", lambda p: p.change_arms({"film 1": {}, "nobody": {}})),
        (ValueError, "same arm_features", lambda p: p.merge(GuardedLinUCB(1, arms=list(FILMS)))),
        (ValueError, "same arm_features", lambda p: p.merge(World().policy(1))),
    ],
)
def test_a_refused_call_changes_nothing(error, match, call):
    policy = GuardedLinUCB(1, arm_features=FILMS, seed=0)
    policy.update_many(np.arange(30.0)[:, None], np.arange(30) % 3, list(FILMS))
    before = pickle.dumps(policy)
    with pytest.raises(error, match=match):
        call(policy)
    assert pickle.dumps(policy) == before
