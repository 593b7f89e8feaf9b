"""examples/production, as real processes on the loopback interface."""

import http.client
import json
import socket
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from banditcore import cli
from banditcore.serving import load_checkpoint

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn needs Unix")

EXAMPLE = Path(__file__).parent.parent / "examples" / "production"
N_WORKERS = 2
PATIENCE = 120  # seconds; only a failing run waits that long
FOR_EVER = 1e9

# The trainer, killed once it has learnt some rows and written them, but not renamed the file.
KILLED_WHILE_SAVING = """
import os, signal, trainer
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
trainer.train(wait=1e9, interval=0.01)
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


class Service:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup
        self.start_trainer(wait=FOR_EVER)
        wait_until((folder / "policy.bandit").exists)
        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = listener.getsockname()
        options = f"--workers {N_WORKERS} --bind fd://{listener.fileno()} --timeout {PATIENCE}"
        command = f"-m gunicorn web:app --preload --no-control-socket {options}"
        self.server = self.start(*command.split(), pass_fds=[listener.fileno()])

    def start(self, *arguments, **options):
        process = psutil.Popen([sys.executable, *arguments], cwd=self.folder, **options)
        self.cleanup.callback(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        with suppress(psutil.NoSuchProcess):
            process.suspend()  # or it would replace its workers
            for member in [*process.children(), process]:
                member.kill()
        process.wait(PATIENCE)

    def start_trainer(self, wait):
        self.trainer = self.start("-m", "trainer", "--wait", str(wait), "--interval", "0.02")

    def request(self, method, path, body):
        with closing(http.client.HTTPConnection(*self.address, timeout=PATIENCE)) as connection:
            connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.load(response)

    def decide(self, record):
        status, answer = self.request("POST", "/decisions", record)
        assert status == 200
        return answer

    def reward(self, decision, reward):
        return self.request("PUT", f"/decisions/{decision}/reward", reward)[0]

    def connect(self):
        return closing(
            sqlite3.connect(self.folder / "log.db", timeout=PATIENCE, isolation_level=None)
        )

    def query(self, sql):
        with self.connect() as db:
            return db.execute(sql).fetchall()

    def checkpoint(self):
        return load_checkpoint(self.folder / "policy.bandit")

    def wait_for_trainer(self):
        ((last,),) = self.query("SELECT max(id) FROM decisions")
        wait_until(lambda: self.checkpoint().position == last)

    def workers(self):
        wait_until(lambda: len(self.server.children()) == N_WORKERS)
        return self.server.children()


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLE), prepend=":")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    with ExitStack() as cleanup:
        yield Service(tmp_path, cleanup)


class Customers:
    """They answer the channel that suits their plan, and keep what the service acknowledged."""

    def __init__(self, service):
        self.service, self.rng = service, np.random.default_rng(0)
        self.decisions, self.rewards = {}, {}

    def visit(self, count):
        plans, ages = self.rng.choice(["free", "pro"], count), self.rng.integers(18, 80, count)
        records = [
            {"plan": plan, "age": age if age < 70 else None, "tags": ["new"] * (age % 2)}
            for plan, age in zip(plans.tolist(), ages.tolist(), strict=True)
        ]
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(self.service.decide, records))
        self.decisions |= {a["id"]: (r, a["arm"]) for r, a in zip(records, answers, strict=True)}
        return [answer["id"] for answer in answers]

    def answer(self, decisions):
        """Out of order. Each reward is different, so that none can stand in for another."""
        for decision in self.rng.permutation(decisions).tolist():
            record, arm = self.decisions[decision]
            reward = (
                arm == {"free": "sms", "pro": "email"}[record["plan"]]
            ) + self.rng.random() / 9
            assert self.service.reward(decision, reward) == 200
            self.rewards[decision] = reward


def kill_a_worker_in_a_request(service, decision, reward):
    """The log is locked meanwhile, so no worker can finish, and one that has accepted is stuck."""

    def busy_workers():
        return [w for w in service.workers() if any(c.raddr for c in w.net_connections("tcp"))]

    with ThreadPoolExecutor(1) as pool, service.connect() as db:
        wait_until(lambda: not busy_workers())
        db.execute("BEGIN IMMEDIATE")
        answer = pool.submit(service.reward, decision, reward)
        wait_until(busy_workers)
        (worker,) = busy_workers()
        worker.kill()
        with pytest.raises(ConnectionError):
            answer.result()
    wait_until(lambda: not worker.is_running())


def wait_for_each_worker(service, n_rows):
    """A worker that is stopped accepts nothing, so the other one answers."""
    for stopped in service.workers():
        stopped.suspend()
        wait_until(lambda stopped=stopped: stopped.status() == psutil.STATUS_STOPPED)
        wait_until(lambda: service.decide({})["rows_learnt"] >= n_rows)
        stopped.resume()


def test_every_acknowledged_reward_is_learnt_once_despite_kills(service, capsys):
    customers, expected = Customers(service), service.checkpoint().policy
    assert expected.n_updates == 0
    customers.answer(customers.visit(100))
    service.wait_for_trainer()

    service.stop(service.trainer)
    early, late = customers.visit(100), customers.visit(100)
    customers.answer(early)
    assert service.start("-c", KILLED_WHILE_SAVING).wait(PATIENCE) == -9
    assert service.checkpoint().position == 100

    service.start_trainer(wait=FOR_EVER)
    kill_a_worker_in_a_request(service, late[0], 123.0)
    unanswered = late[1::2]
    customers.answer(late[::2])
    wait_until(lambda: service.checkpoint().position == min(unanswered) - 1)
    assert service.query("SELECT count(*) FROM log") == [(min(unanswered) - 1,)]

    service.stop(service.trainer)
    service.start_trainer(wait=0)
    service.wait_for_trainer()
    assert service.reward(early[0], customers.rewards[early[0]]) == 200  # sent again
    assert service.reward(early[0], 5.0) == service.reward(unanswered[0], 1.0) == 409

    # The answer comes from the customers' own notes, and not from the log.
    policy = service.checkpoint().policy
    records, arms = zip(*(customers.decisions[i] for i in range(1, 301)), strict=True)
    rewards = [customers.rewards.get(i, 0.0) for i in range(1, 301)]
    expected.update_many(records, rewards, arms)
    assert Counter(dict(zip(policy.arms, policy.arm_counts, strict=True))) == Counter(arms)
    np.testing.assert_allclose(policy.estimate(records), expected.estimate(records), atol=1e-8)
    assert service.query("SELECT arm, reward FROM log") == list(zip(arms, rewards, strict=True))

    options = "--table log --arm arm --reward reward --propensity propensity --json"
    cli.main(["evaluate", str(service.folder / "log.db"), *options.split()])
    verdict = json.loads(capsys.readouterr().out)
    assert {arm["label"]: arm["rows"] for arm in verdict["arms"]} == Counter(arms)
    assert {column["name"] for column in verdict["columns"]} >= {"plan", "age", "tags"}

    wait_for_each_worker(service, n_rows=300)


def test_bad_requests_are_refused_and_do_not_stop_the_trainer(service):
    first, second = (service.decide({"age": age})["id"] for age in (34, "old"))
    for body in [[1.0], "text", {"age": float("nan")}, {"tags": [1, "a"]}]:
        assert service.request("POST", "/decisions", body)[0] == 400
    for reward in ["1", None, float("inf"), 1e60, [1, 2]]:
        assert service.reward(first, reward) == 400
    assert service.reward(99, 1) == 404
    assert service.query("SELECT reward FROM decisions") == [(None,), (None,)]

    assert service.reward(first, 1) == service.reward(second, 1) == 200
    service.wait_for_trainer()
    assert service.checkpoint().policy.n_updates == 2
    assert service.query("SELECT context FROM log") == [('{"age": 34}',), ("{}",)]

    service.stop(service.trainer)
    service.query("DELETE FROM decisions")
    service.start_trainer(wait=0)
    assert service.trainer.wait(PATIENCE) == 1  # the policy belongs to another log
