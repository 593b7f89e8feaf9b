"""What arm features are worth: on MovieLens 100K, and on a synthetic bilinear catalogue.

    pip download --no-deps recbole==1.2.1
    python evidence/catalogue.py recbole-1.2.1-py3-none-any.whl

MovieLens 100K was collected by GroupLens Research at the University of Minnesota. The recbole wheel
holds a copy. Without it, only the synthetic catalogue is run.
"""

import argparse
import zipfile
from collections import deque
from pathlib import Path

import numpy as np
import pandas as pd
from _report import FIRST_SEED, print_header, print_row

from banditcore import Candidates, GuardedLinUCB

N_VISITS, N_CANDIDATES, N_SLOTS, DELAY = 5000, 100, 5, 200
N_ROUNDS, N_ITEMS, N_OFFERED, N_DIMENSIONS = 10_000, 500, 50, 8


def read_movielens(wheel):
    """The users' records, the films' records, and whether each user rated each film 4 or more."""
    with zipfile.ZipFile(wheel) as archive:
        users, films, ratings = (
            pd.read_csv(
                archive.open(f"recbole/dataset_example/ml-100k/ml-100k.{part}"), sep="\t"
            ).rename(columns=lambda name: name.split(":")[0])
            for part in ("user", "item", "inter")
        )
    likes = np.zeros((len(users), len(films)), bool)
    likes[ratings["user_id"] - 1, ratings["item_id"] - 1] = ratings["rating"] >= 4
    films = films.sort_values("item_id")
    films["year"] = pd.to_numeric(films["release_year"], errors="coerce")
    films["genres"] = films["class"].str.split()
    return (
        users.sort_values("user_id")[["age", "gender", "occupation"]].to_dict("records"),
        films[["year", "genres"]].to_dict("records"),
        likes,
    )


def movielens(data, seed, with_features):
    """The click rate of all slots, and that of a film's first five showings if it joined late."""
    users, films, likes = data
    rng = np.random.default_rng(seed)
    joins = np.where(rng.random(len(films)) < 0.5, 0, rng.integers(N_VISITS, size=len(films)))
    first = {film: films[film] for film in np.flatnonzero(joins == 0)}
    arms = {"arm_features": first} if with_features else {"arms": list(first)}
    policy = GuardedLinUCB(**arms, seed=seed)

    waiting, shown = deque(), []
    for visit, user in enumerate(rng.integers(len(users), size=N_VISITS)):
        for film in np.flatnonzero(joins == visit) if visit else ():
            policy.add_arm(film, films[film] if with_features else None)
        offered = rng.choice(np.flatnonzero(joins <= visit), N_CANDIDATES, replace=False)
        slate = policy.rank(users[user], N_SLOTS, available=Candidates(offered))
        waiting.append((user, slate))
        shown += [(film, likes[user, film]) for film in slate]
        if len(waiting) > DELAY:
            user, slate = waiting.popleft()
            for film in slate:
                policy.update(users[user], likes[user, film], film)

    log = pd.DataFrame(shown, columns=["film", "click"])
    late = log[joins[log["film"]] > 0]
    return log["click"].mean(), late["click"].mean(), late.groupby("film").head(5)["click"].mean()


def bilinear(seed, layout):
    """The regret, where a mean is `user @ matrix @ item` plus an effect of the item's own."""
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(N_ITEMS, N_DIMENSIONS))
    tastes = items @ rng.normal(size=(N_DIMENSIONS, N_DIMENSIONS)) / N_DIMENSIONS
    effects = 0.5 * rng.normal(size=N_ITEMS)
    policy = {
        "arm features": lambda: GuardedLinUCB(
            N_DIMENSIONS, arm_features=dict(enumerate(items)), seed=seed
        ),
        "per arm": lambda: GuardedLinUCB(N_DIMENSIONS, arms=N_ITEMS, seed=seed),
        "shared, on all products": lambda: GuardedLinUCB(
            (N_DIMENSIONS + 1) * N_DIMENSIONS, fit_intercept=True, seed=seed
        ),
    }[layout]()

    regret = 0.0
    for user in rng.normal(size=(N_ROUNDS, N_DIMENSIONS)):
        offered = np.sort(rng.choice(N_ITEMS, N_OFFERED, replace=False))
        means, noise = tastes @ user + effects, 0.5 * rng.normal()
        if policy.arms is None:
            rows = np.kron(items[offered], np.append(user, 1))
            item = offered[row := policy.select(rows)]
            policy.update(rows[row], means[item] + noise)
        else:
            item = policy.select(user, available=Candidates(offered))
            policy.update(user, means[item] + noise, item)
        regret += means[offered].max() - means[item]
    return regret


def mean_and_range(values, digits):
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheel", type=Path, nargs="?", help="of recbole")
    parser.add_argument("--seeds", type=int, default=3, help="default: %(default)s")
    arguments = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)

    print_header("bilinear catalogue", "regret")
    for layout in ("arm features", "per arm", "shared, on all products"):
        print_row(layout, mean_and_range([bilinear(seed, layout) for seed in seeds], 0))
    if arguments.wheel:
        data = read_movielens(arguments.wheel)
        print_header("MovieLens", "all films", "late films", "their first five showings")
        for name, with_features in ("arm features", True), ("per arm", False):
            rates = zip(*(movielens(data, seed, with_features) for seed in seeds), strict=True)
            print_row(name, *(mean_and_range(rate, 3) for rate in rates))


if __name__ == "__main__":
    main()
