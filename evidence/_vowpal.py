"""Vowpal Wabbit, playing a classification table as a bandit with its own --cbify."""

import itertools
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import vowpalwabbit

_COVER = "--cover 4 --psi 0.1 --nounif --cb_type dr"
_EXPLORERS = [_COVER, "--squarecb --gamma_scale 1000 --cb_type mtr", "--epsilon 0 --cb_type mtr"]


class Setup(NamedTuple):
    explorer: str = _COVER
    right_loss: int = -1  # a wrong choice loses 1 more
    standardised: bool = False
    rate: float = 0.5
    interactions: bool = False

    def __str__(self):
        return (
            f"{self.explorer} --loss0 {self.right_loss} --loss1 {self.right_loss + 1} "
            f"-l {self.rate}{' -q :: -b 22' * self.interactions}"
        )


UNTUNED = Setup()
_RATES = (0.1, 0.5, 2.5, 10)
SETUPS = [
    *(Setup(explorer, -1, False, rate) for explorer in _EXPLORERS for rate in _RATES),
    *itertools.starmap(
        Setup, itertools.product(_EXPLORERS, (-1, 0), [True], _RATES, (False, True))
    ),
]


def _lines(table, classes, standardised):
    columns = []
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            if standardised:  # with the whole table's mean and deviation, which we do not get
                column = (column - column.mean()) / (column.std() or 1)
            columns.append([f"{name}:{v:.7g}" if v == v else "" for v in column])
        else:
            columns.append([f"{name}={code}" for code in pd.factorize(column)[0]])
    return [f"{k + 1} | {' '.join(row)}\n" for k, *row in zip(classes, *columns, strict=True)]


def errors(table, classes, setups=SETUPS):
    """The share of wrong choices in one pass, for each set-up."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "raw"), Path(folder, "standardised")]
        for standardised, file in enumerate(files):
            file.write_text("".join(_lines(table, classes, standardised)))
        for setup in setups:
            learner = vowpalwabbit.Workspace(
                f"--cbify {classes.max() + 1} --cb_explore_adf {setup} --quiet",
                arg_list=["-d", str(files[setup.standardised])],
            )
            if learner.get_weighted_examples() != len(table):
                raise RuntimeError("Vowpal Wabbit did not play every row")
            yield learner.get_sum_loss() / len(table)  # it reports mistakes, whatever the losses
            learner.finish()
