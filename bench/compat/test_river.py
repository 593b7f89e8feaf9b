"""`LinUCBDisjoint` beside river's, on dicts and on one thread."""

import itertools

import pytest
from drivers import SIDES, SIZES, make_log

bandit = pytest.importorskip("river.bandit")  # which the environment for obp lacks
river = pytest.importorskip("banditcore.compat.river")


def dicts(X):
    names = [f"x{column}" for column in range(X.shape[1])]
    return [dict(zip(names, row, strict=True)) for row in X.tolist()]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("size", SIZES, ids="d={0[0]},arms={0[1]}".format)
@pytest.mark.parametrize("smoothing", [None, 0.99])
def test_online_round(benchmark, side, size, smoothing):
    """Pull for one dict and learn it, after 20 rows for each arm."""
    case = "online round" + (" with smoothing" if smoothing else "")
    benchmark.group = f"river: {case}, d={size[0]}, arms={size[1]}"
    benchmark.extra_info["side"] = "river" if side == "peer" else side
    model = (bandit if side == "peer" else river).LinUCBDisjoint(smoothing=smoothing, seed=0)
    X, arms, rewards = make_log(20 * size[1], *size)
    for lesson in zip(arms.tolist(), dicts(X), rewards.tolist(), strict=True):
        model.update(*lesson)

    X, _, rewards = make_log(20_000, *size)
    rounds = itertools.cycle(list(zip(dicts(X), rewards.tolist(), strict=True)))
    offer = list(range(size[1]))

    def play():
        context, reward = next(rounds)
        model.update(model.pull(offer, context), context, reward)

    benchmark(play)
