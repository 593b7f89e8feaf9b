"""banditcore.serving: a position saved with the policy, and workers that follow the file."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import banditcore
from banditcore.serving import Follower, load_checkpoint, save_checkpoint


def trained(n_rows):
    policy = banditcore.LinGreedy(1, arms=50, epsilon=1.0, seed=0)
    policy.update_many(np.ones((n_rows, 1)), np.ones(n_rows), [0] * n_rows)
    return policy


@pytest.fixture
def path(tmp_path):
    save_checkpoint(trained(1), tmp_path / "policy.bandit", 1)
    return tmp_path / "policy.bandit"


@pytest.mark.parametrize("position", [0, 2**70, 0.1, "0/16B3748", {"clicks": [3, 17]}, None])
def test_the_position_comes_back_with_the_policy(path, position):
    save_checkpoint(trained(3), path, position)
    policy, found = load_checkpoint(path)
    assert found == position
    assert np.array_equal(policy.coef, trained(3).coef)
    assert np.array_equal(banditcore.load(path).coef, trained(3).coef)


@pytest.mark.parametrize("position", [{0: 5}, (1, 2), float("nan"), b"7", np.int64(7)], ids=repr)
def test_a_position_that_would_come_back_changed_is_refused(path, position):
    with pytest.raises(TypeError, match="position must be"):
        save_checkpoint(trained(3), path, position)
    assert load_checkpoint(path).position == 1


def test_swapped_arguments_are_named(path):
    with pytest.raises(TypeError, match="policy must be a policy"):
        save_checkpoint(path, trained(3), 3)


def test_a_plain_file_is_not_taken_for_the_start_of_the_log(path):
    banditcore.load(path).save(path)
    with pytest.raises(ValueError, match="has no position"):
        load_checkpoint(path)


def test_a_follower_loads_only_what_is_new(path):
    follower = Follower(path, interval=0)
    first = follower.policy
    assert follower.policy is first
    trained(2).save(path)
    assert (first.n_updates, follower.policy.n_updates) == (1, 2)


def test_a_follower_sees_a_change_that_leaves_the_size_time_and_inode(path):
    follower, before = Follower(path, interval=0), path.stat()
    with path.open("wb") as file:
        save_checkpoint(trained(2), file, 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)
    assert follower.policy.n_updates == 2


def test_a_follower_waits_for_its_interval(path, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    follower = Follower(path, interval=5)
    trained(2).save(path)
    monkeypatch.setattr("time.monotonic", lambda: 104.0)
    assert follower.policy.n_updates == 1
    monkeypatch.setattr("time.monotonic", lambda: 105.0)
    assert follower.policy.n_updates == 2


@pytest.mark.parametrize("kept", [None, 0, 200])
def test_a_follower_outlasts_a_missing_or_cut_file_but_does_not_start_on_one(path, caplog, kept):
    follower = Follower(path, interval=0)
    path.unlink() if kept is None else os.truncate(path, kept)
    assert follower.policy.n_updates == 1
    assert path.name in caplog.text
    with pytest.raises((FileNotFoundError, ValueError), match=path.name):
        Follower(path)
    trained(2).save(path)
    assert follower.policy.n_updates == 2


def test_followers_of_a_seeded_policy_choose_independently(path):
    first, second = (Follower(path).policy.select_many(np.ones((40, 1))) for _ in range(2))
    assert not np.array_equal(first, second)


def test_a_follower_goes_where_a_link_now_points(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    link, other = path.with_name("current"), path.with_name("other.bandit")
    link.symlink_to(path)
    follower = Follower("current", interval=0)
    monkeypatch.chdir(path.parent.parent)
    trained(2).save(other)
    link.unlink()
    link.symlink_to(other)
    assert follower.policy.n_updates == 2


def test_threads_that_race_with_saves_end_on_the_newest_policy(path):
    follower = Follower(path, interval=0)
    with ThreadPoolExecutor(3) as pool:
        seen = pool.map(lambda _: follower.policy.n_updates, range(300))
        for n_rows in range(2, 11):
            trained(n_rows).save(path)
        assert set(seen) <= set(range(1, 11))
    assert follower.policy.n_updates == 10
