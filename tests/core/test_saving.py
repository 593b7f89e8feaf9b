"""Saved files, pickles and copies."""

import copy
import io
import os
import pickle
import signal
import time
import zipfile
from pathlib import Path

import archives
import numpy as np
import pytest
from builders import assert_same_future, assert_same_model, build, play, rounds, trained, unchanged
from processes import limited, posix_only, run_alone

import banditcore


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy"


@pytest.fixture
def saved(path):
    trained("LinUCB", 2, arms=["a", 1]).save(path)
    return path.read_bytes()


def through_a_file(policy, path):
    policy.save(path)
    return banditcore.load(path)


COPIES = {
    "file": through_a_file,
    "pickle": lambda policy, _: pickle.loads(pickle.dumps(policy)),
    "deepcopy": lambda policy, _: copy.deepcopy(policy),
    "copy": lambda policy, _: copy.copy(policy),
}


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("n_rounds", [0, 333])
def test_a_copy_goes_on_exactly_as_the_original(backend, kind, arms, way, n_rounds, path, rng):
    policy = build(kind, 5, arms=arms, ridge=0.3, fit_intercept=True, intercept_ridge=0.1)
    play(policy, rounds(policy, rng, n_rounds))
    if arms:
        policy.remove_arm("b")
        policy.add_arm(7)
    with unchanged(policy):
        duplicate = COPIES[way](policy, path)
    assert (type(duplicate), duplicate.parameters) == (type(policy), policy.parameters)
    assert_same_future(policy, duplicate)


@pytest.mark.parametrize("source", [np.random.MT19937, np.random.Philox, np.random.SFC64])
def test_any_generator_can_seed_a_saved_policy(source, path):
    policy = trained("LinTS", 3, seed=np.random.Generator(source(1)))
    assert_same_future(policy, through_a_file(policy, path))


def test_settings_changed_later_are_saved(path):
    policy = trained("SquareCB", 3)
    policy.forget(0.3)
    assert_same_future(policy, through_a_file(policy, path))
    policy.gamma = 2.0
    assert through_a_file(policy, path).gamma == 2.0


@pytest.mark.parametrize("labels", [(), (0, "0", -(2**70), "", 'é\n\0"$', "\udc80", "../a")])
def test_labels_and_names_come_back_as_they_were(labels, path):
    policy = build("LinUCB", 2, arms=labels, feature_names=["größe", "a,b\n"])
    loaded = through_a_file(policy, path)
    assert (loaded.arms, loaded.feature_names) == (labels, ("größe", "a,b\n"))


@pytest.mark.parametrize("reader", banditcore.available_backends())
def test_a_file_opens_on_any_back_end(backend, reader, kind, arms, path):
    policy = trained(kind, 19, 300, arms=arms)
    policy.save(path)
    with banditcore.use_backend(reader):
        loaded = banditcore.load(path)
    assert loaded.backend == reader
    assert_same_model(loaded, policy)


def test_a_deep_copy_keeps_the_back_end():
    with banditcore.use_backend("blas"):
        policy = trained("LinUCB", 19)
    assert copy.deepcopy(policy).backend == "blas"


@pytest.mark.parametrize("name", ["policy", "policy.npz", "my policy.v1.zip", "é" * 120])
@pytest.mark.parametrize("form", [str, Path])
def test_save_writes_exactly_that_path(name, form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n_rows in (10, 20):
        assert through_a_file(trained("LinUCB", 2, n_rows), form(name)).n_updates == n_rows
        assert os.listdir() == [name]


@posix_only
def test_saving_again_keeps_permissions_and_links(path):
    policy, link = trained("LinUCB", 2), path.with_name("latest")
    policy.save(path)
    path.with_name("ordinary").touch()
    assert path.stat().st_mode == path.with_name("ordinary").stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    policy.update([1, 2], 3)
    policy.save(link)
    assert link.is_symlink()
    assert (banditcore.load(path).n_updates, path.stat().st_mode & 0o777) == (61, 0o600)


def test_paths_that_cannot_work_raise_os_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        banditcore.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        build("LinUCB", 2).save(tmp_path / "absent" / "policy")
    (tmp_path / "folder").mkdir()
    with pytest.raises((IsADirectoryError, PermissionError)):
        build("LinUCB", 2).save(tmp_path / "folder")
    assert os.listdir(tmp_path) == ["folder"]


def test_standard_tools_read_the_file_without_pickle(saved, path):
    members = archives.unpack(saved)
    assert archives.seal(saved) == saved
    assert set(members) == {"header.json", *archives.array_names(members)}
    for name in archives.array_names(members):
        assert np.load(io.BytesIO(members[name]), allow_pickle=False).dtype.kind in "fiu"
    path.write_bytes(archives.pack(members))
    assert banditcore.load(path).arms == ("a", 1)


def assert_refused(path, data, message=None):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=message):
        banditcore.load(path)


def test_a_truncated_or_altered_file_is_refused(saved, path):
    for index in range(0, len(saved), 3):
        assert_refused(path, saved[:index])
        assert_refused(path, saved[:index] + bytes([saved[index] ^ 1]) + saved[index + 1 :])
    assert_refused(path, saved + b"\n")


def test_a_newer_file_is_refused(saved, path):
    members = archives.unpack(saved)
    newer = archives.header(members) | {"version": 3}
    assert_refused(path, archives.pack(archives.with_header(members, newer)), "newer|version")


def test_an_array_larger_than_its_file_is_refused(saved, path):
    members = archives.unpack(saved)
    for name in archives.array_names(members):
        assert_refused(path, archives.pack(members | {name: archives.npy_claiming((2**45,))}))
    assert_refused(path, archives.pack(members, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize("value", [1e300, -1e300, np.nan])
def test_an_impossible_value_is_refused_by_its_name(kind, value, path):
    trained(kind, 3).save(path)
    members = archives.unpack(path.read_bytes())
    for name in archives.array_names(members):
        array = np.load(io.BytesIO(members[name]))
        array.flat[-1] = value if array.dtype.kind == "f" else 7
        altered = archives.pack(members | {name: archives.npy(array)})
        assert_refused(path, altered, name.removesuffix(".npy"))


def test_the_stages_are_those_that_were_saved(kind, path):
    build(kind, 3).save(path)
    members = archives.unpack(path.read_bytes())
    header = archives.header(members)
    wrong = header | {"thresholds": [] if header["thresholds"] else [0.5]}
    assert_refused(path, archives.pack(archives.with_header(members, wrong)), "number of stages")
    if kind == "SupLinUCB":
        other = header | {"thresholds": [0.5, 0.125]}
        path.write_bytes(archives.pack(archives.with_header(members, other)))
        assert (banditcore.load(path).n_stages, banditcore.load(path).floor) == (2, 0.125)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_load_runs_no_code_from_the_file(saved, path):
    members, witness = archives.unpack(saved), path.with_name("witness")
    assert_refused(path, pickle.dumps(Touches(witness)))
    for name in archives.array_names(members):
        pickled = archives.npy(np.array([Touches(witness)]))
        assert_refused(path, archives.pack(members | {name: pickled}))
    assert not witness.exists()


@posix_only
def test_a_full_disk_leaves_the_old_file_whole(saved, path):
    larger = trained("LinUCB", 100)
    with pytest.raises(OSError, match="too large"), limited("RLIMIT_FSIZE", 10_000):
        larger.save(path)
    assert path.read_bytes() == saved
    assert os.listdir(path.parent) == [path.name]


def kill_while_saving(path, n_kills):
    rng, policy = np.random.default_rng(0), trained("LinUCB", 60, 100, arms=20)
    started = time.perf_counter()
    policy.save(path)
    duration, versions = time.perf_counter() - started, set()
    for _ in range(n_kills):
        if not (pid := os.fork()):
            try:
                while True:
                    policy.update(np.ones(60), 1.0, 0)
                    policy.save(path)
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0, 0.02 + 4 * duration))
        os.kill(pid, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
        versions.add(banditcore.load(path).n_updates)
    assert len(versions) > 1


@posix_only
def test_a_kill_during_save_leaves_a_file_that_loads(path, effort):
    run_alone(kill_while_saving, str(path), 30 * effort, timeout=120 * effort)


def test_lone_surrogates_in_labels_stay_as_they_are(path):
    policy = build("LinUCB", 2, arms=["\ud83d\ude00", "\U0001f600", "\udc80"])
    policy.save(path)
    assert banditcore.load(path).arms == pickle.loads(pickle.dumps(policy)).arms == policy.arms
