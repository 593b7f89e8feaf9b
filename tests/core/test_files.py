"""Where `save` writes and `load` reads: file objects, owners, and drafts."""

import errno
import gzip
import importlib
import io
import os
import signal
import stat
import sys
import time

import psutil
import pytest
from builders import assert_same_future, trained
from processes import linux_only, posix_only, run_alone

import banditcore
from banditcore._saving import files

root_only = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="changes owners")


@pytest.fixture
def policy():
    return trained("LinTS", 3, arms=["a", 1])


@pytest.fixture
def path(policy, tmp_path):
    policy.save(tmp_path / "policy")
    return tmp_path / "policy"


class Trickle(io.RawIOBase):
    """Like a socket, it cannot seek and takes a little at a time."""

    data = b""

    def write(self, data):
        self.data += data[:100]
        return min(len(data), 100)


def test_a_file_object_gets_the_bytes_that_a_path_does(policy, path):
    trickle, file = Trickle(), io.BytesIO()
    file.write(b"before")
    policy.save(trickle)
    policy.save(file)
    assert trickle.data == file.getvalue()[6:] == path.read_bytes()
    file.seek(6)
    assert_same_future(banditcore.load(file), policy)
    assert not file.closed


def test_a_policy_goes_through_gzip(policy, path):
    with gzip.open(path, "wb") as file:
        policy.save(file)
    with gzip.open(path) as file:
        assert_same_future(banditcore.load(file), policy)


@pytest.mark.parametrize("target", [io.StringIO(), None, 1])
def test_other_targets_are_refused(policy, target):
    for call in (policy.save, banditcore.load):
        with pytest.raises(TypeError, match="binary"):
            call(target)


def test_a_damaged_file_object_is_refused(path):
    with pytest.raises(ValueError, match="truncated"):
        banditcore.load(io.BytesIO(path.read_bytes()[:-1]))


def access(path):
    found = path.stat()
    return found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)


@root_only
def test_the_owner_and_group_stay(policy, path):
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    policy.save(path)
    assert access(path) == (1234, 5678, 0o640)


@root_only
def test_another_group_gains_nothing_if_the_old_one_cannot_be_kept(policy, path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown(path, -1, 5678)
    path.chmod(0o660)
    monkeypatch.setattr(os, "fchown", refuse)
    policy.save(path)
    assert access(path)[2] == 0o600


@posix_only
def test_a_folder_that_cannot_be_synced_is_no_error(policy, path, monkeypatch):
    def sync_only_files(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync_only_files)
    policy.update([1, 2, 3], 1.0, "a")
    policy.save(path)
    assert banditcore.load(path).n_updates == 61


def stop_and_kill_a_save(folder):
    policy = trained("LinUCB", 2)
    if not (pid := os.fork()):
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGSTOP)
        policy.save(f"{folder}/theirs")
        os._exit(1)
    try:
        os.waitpid(pid, os.WUNTRACED)
        policy.save(f"{folder}/ours")
        assert len(os.listdir(folder)) == 2
    finally:
        os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    policy.save(f"{folder}/ours")
    assert os.listdir(folder) == ["ours"]


@posix_only
def test_a_save_deletes_the_drafts_of_killed_saves_but_not_of_running_ones(tmp_path):
    run_alone(stop_and_kill_a_save, str(tmp_path))


@pytest.fixture
def like_windows(monkeypatch):
    """Saves take their Windows branch, and a file that is open cannot be renamed or replaced."""

    def replace(source, target, replace=os.replace):
        if {str(source), str(target)} & {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        importlib.reload(files)
    yield
    importlib.reload(files)


@linux_only
@pytest.mark.usefixtures("like_windows")
class TestLikeWindows:
    def test_a_save_waits_for_a_reader(self, policy, path, monkeypatch):
        policy.update([1, 2, 3], 1.0, "a")
        with path.open("rb") as reader:
            monkeypatch.setattr(time, "sleep", lambda _: reader.close())
            policy.save(path)
            assert reader.closed
        assert banditcore.load(path).n_updates == 61

    def test_a_reader_that_never_leaves_fails_the_save_and_keeps_the_file(
        self, policy, path, monkeypatch
    ):
        waits = []
        monkeypatch.setattr(time, "sleep", waits.append)
        policy.update([1, 2, 3], 1.0, "a")
        with path.open("rb"), pytest.raises(PermissionError):
            policy.save(path)
        assert sum(waits) == pytest.approx(10)
        assert (banditcore.load(path).n_updates, os.listdir(path.parent)) == (60, [path.name])

    def test_a_save_deletes_only_old_drafts(self, policy, path):
        old, new = (path.with_name(f".banditcore-{digit * 16}.tmp") for digit in "01")
        old.touch()
        new.touch()
        os.utime(old, (0, time.time() - 100))
        policy.save(path)
        assert set(path.parent.iterdir()) == {path, new}
