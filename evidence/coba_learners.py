"""banditcore against coba's learners, in one coba experiment.

Vowpal Wabbit's learners need `pip install vowpalwabbit`.
"""

import random
from functools import partial

import coba
from _report import parse_seeds, print_header, print_row
from river import datasets

from banditcore.compat.coba import CobaLearner

ROUNDS = 1000
OURS = "GuardedLinUCB"
RIVALS = {
    "LinUCB": coba.LinUCBLearner,
    "LinTS": coba.LinTSLearner,
    "VW epsilon": coba.VowpalEpsilonLearner,
    "VW SquareCB": coba.VowpalSquarecbLearner,
    "VW RegCB": coba.VowpalRegcbLearner,
    "VW bag": coba.VowpalBagLearner,
    "random": coba.RandomLearner,
}
TUNINGS = {f"alpha={alpha}": partial(coba.LinUCBLearner, alpha) for alpha in (0.1, 0.3)}


def table(dataset, seed):
    """Standardised and with one-hot actions, as coba's learners need. The right class pays 1."""
    rows = random.Random(seed).sample(list(dataset), ROUNDS)
    contexts, levels = [list(x.values()) for x, _ in rows], sorted({str(y) for _, y in rows})
    classes = [coba.Categorical(str(y), levels) for _, y in rows]
    environments = coba.Environments.from_supervised(contexts, classes, label_type="c")
    return environments.scale("mean", "std").materialize()  # or it can be read only once


def problems(seed):
    make = coba.Environments
    for name in "linear", "kernel", "mlp", "neighbors":
        synthetic = getattr(make, f"from_{name}_synthetic")
        yield f"{name}, one-hot actions", synthetic(ROUNDS, n_action_features=0, seed=seed)
        yield f"{name}, actions with features", synthetic(ROUNDS, seed=seed)
    for dataset in datasets.Bananas, datasets.ImageSegments, datasets.Phishing:
        yield dataset.__name__, table(dataset(), seed)


def play(seeds, rivals):
    """The mean rewards, with a row for each problem and a column for each learner."""
    names, environments = zip(
        *((name, made[0]) for seed in seeds for name, made in problems(seed)), strict=True
    )
    learners = {OURS: CobaLearner(seed=0)} | {name: make() for name, make in rivals.items()}
    experiment = coba.Experiment(
        environments, list(learners.values()), coba.SequentialCB(record=["reward"])
    )
    rounds = experiment.run(quiet=True, processes=1).interactions.to_pandas()
    if len(rounds) != len(names) * len(learners) * ROUNDS:
        raise RuntimeError("coba left out some rounds")
    rounds = rounds.assign(
        problem=rounds["environment_id"].map(dict(enumerate(names))),
        learner=rounds["learner_id"].map(dict(enumerate(learners))),
    )
    return rounds.pivot_table("reward", "problem", "learner", sort=False)


def with_best_alpha(rewards):
    """One column for the tunings: on each problem, the best alpha in hindsight."""
    best = rewards[["LinUCB", *TUNINGS]].max(axis=1)
    return rewards.drop(columns=list(TUNINGS)).assign(**{"LinUCB, tuned": best})


def print_results(rewards):
    places = rewards.rank(axis=1, ascending=False, method="min")
    print_header("mean reward", *rewards.columns)
    for problem, row in rewards.iterrows():
        print_row(problem, *(f"**{r:.3f}**" if r == row.max() else f"{r:.3f}" for r in row))
    print_row("mean place", *(f"{place:.1f}" for place in places.mean()))


if __name__ == "__main__":
    print_results(with_best_alpha(play(parse_seeds(__doc__, default=3), RIVALS | TUNINGS)))
