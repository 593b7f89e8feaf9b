"""Other processes give the numbers of this one."""

import multiprocessing
import runpy
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from banditcore import GuardedLinUCB, LinTS, LinUCB, SupLinUCB, lab

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "dask_shards.py"))


@pytest.fixture(scope="module")
def client():
    with EXAMPLE["local_cluster"]() as cluster, Client(cluster) as client:
        yield client


def assert_same_numbers(executor):
    policies = [GuardedLinUCB, SupLinUCB, *lab.grid(LinTS, alpha=range(1, 9)).values()]
    for problem in lab.Misspecified(), lab.Late(lab.Clicks(), 30):
        here = lab.compare(problem, policies, rounds=1500, seeds=3)
        there = lab.compare(problem, policies, rounds=1500, seeds=3, executor=executor)
        assert list(here) == list(there)
        for name in here:
            assert np.array_equal(here[name].regret, there[name].regret)
            assert np.array_equal(here[name].reward, there[name].reward)
            assert np.array_equal(here[name].stage_counts, there[name].stage_counts)


def test_a_thread_pool():
    with ThreadPoolExecutor(2) as executor:
        assert_same_numbers(executor)


def test_a_process_pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert_same_numbers(executor)


def test_a_dask_cluster(client):
    assert_same_numbers(client.get_executor())


def test_a_failed_run_raises_here(client):
    with pytest.raises(ValueError, match="ridge"):
        lab.simulate(lab.Linear(), partial(LinUCB, ridge=-1), executor=client.get_executor())


def test_shards_merged_on_dask_equal_one_ridge_regression(client):
    policy = EXAMPLE["fit_log"](client, shards=5, rows=400)
    shards = [EXAMPLE["read_shard"](shard, 400) for shard in range(5)]
    contexts, rewards, arms = map(np.concatenate, zip(*shards, strict=True))
    contexts = np.column_stack([contexts, np.ones(len(contexts))])
    for arm, coef in enumerate(np.column_stack([policy.coef, policy.intercept])):
        X, r = contexts[arms == arm], rewards[arms == arm]
        assert coef == pytest.approx(np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ r))


def test_the_example_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children()]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
