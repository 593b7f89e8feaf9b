"""Records with a field of every kind, and logs of what a policy might have done with them."""

import datetime as dt

import numpy as np
from builders import build

ARMS = ["a", "b"]
WARM_UP = 256


def customers(n, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {
            "age": int(rng.integers(18, 90)),
            "spend": None if rng.random() < 0.2 else float(rng.lognormal(8, 2)),
            "member": bool(rng.random() < 0.4),
            "plan": None if rng.random() < 0.1 else str(rng.choice(["free", "pro", "team"])),
            "likes": [tag for tag in ("art", "film", "golf") if rng.random() < 0.5],
            "seen": dt.datetime(2024, 1, 1) + dt.timedelta(seconds=int(rng.integers(10**7))),
            "taste": rng.normal(size=3).tolist(),
        }
        for _ in range(n)
    ]


def changing_customers(n, seed=0):
    """After the warm-up, a field and a category appear, and ages leave their range."""
    rows = customers(n, seed)
    for i, row in enumerate(rows[WARM_UP + 20 :]):
        row |= {"region": f"r{i % 3}", "visits": i % 11, "age": row["age"] + 1000 * (i % 2)}
        row["plan"] = "gold" if i % 4 == 0 else row["plan"]
    return rows


def log_of(rows, arms=ARMS, seed=0):
    """Arguments for `update_many`, with rewards that depend on the age."""
    rng = np.random.default_rng(seed)
    played = rng.integers(len(arms or [0]), size=len(rows))
    old = np.array([row.get("age", 0) > 50 for row in rows])
    rewards = (played == old) + 0.1 * rng.standard_normal(len(rows))
    return rows, rewards, None if arms is None else [arms[i] for i in played]


def taught(rows, kind="LinUCB", arms=ARMS, **options):
    policy = build(kind, None, arms=arms, **options)
    policy.update_many(*log_of(rows, arms))
    return policy
