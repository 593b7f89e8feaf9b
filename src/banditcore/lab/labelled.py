"""Classification data, played as a bandit."""

import os
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from banditcore.inputs import align_rows
from banditcore.lab._support import as_labels, check_rows, dense_rows, read_contexts, require
from banditcore.lab.protocols import Rounds, batches


class Labelled:
    """A labelled data set as a per-arm problem: the arms are the classes, and the right one pays 1.

    Each round draws a row at random, with replacement, so regret is the number of mistakes.

    Parameters
    ----------
    X : array, data frame or sparse matrix, (n, d)
        Numeric features, used as they are. Sparse ones are made dense a batch at a time.
    y : array, series or one-column frame, (n,)
        The class of each row, which a pandas series matches to a frame by its index.

    Attributes
    ----------
    classes : tuple
        The class that each arm stands for, in order of first appearance.
    """

    noise = 0.5  # holds for any reward in [0, 1]

    def __init__(self, X: Any, y: Any) -> None:
        (y,) = align_rows(X, y=y)
        self._rows = read_contexts(X, "X")
        if len(self._rows.shape) != 2 or 0 in self._rows.shape:
            raise ValueError(f"X must have shape (rows, features), not {self._rows.shape}")
        labels = as_labels("y", y, len(self._rows))
        discrete = [not isinstance(label, float) or label.is_integer() for label in labels]
        check_rows(np.array(discrete), "y must hold classes, but row {row} is a fraction")
        self.classes = tuple(dict.fromkeys(labels))
        arm_of = {label: arm for arm, label in enumerate(self.classes)}
        self._right_arms = np.array([arm_of[label] for label in labels])
        self.n_features: int = self._rows.shape[1]
        self.arms = len(self.classes)

    @classmethod
    def from_csv(cls, path: str | os.PathLike[str], label: str) -> Self:
        """Read a UTF-8 file of numeric columns and the column `label`, whose classes are text.

        Needs the ``frames`` extra.
        """
        pandas = require("pandas", "frames")
        # As text and with no header, or pandas would merge classes and rename columns.
        cells = pandas.read_csv(path, header=None, dtype=str, keep_default_na=False)
        cells = cells.apply(lambda column: column.str.strip())
        cells = cells.loc[(cells != "").any(axis=1), (cells != "").any(axis=0)]
        names = list(cells.iloc[0]) if len(cells) else []
        if label not in names:
            raise ValueError(f"{path} has no column {label!r} among the comma-separated {names}")
        if "" in names or len(set(names)) < len(names):
            raise ValueError(
                f"{path} has a blank or repeated column name, such as an index: {names}"
            )

        table = cells[1:].set_axis(names, axis=1)
        y = table.pop(label)
        if (pandas.to_numeric(y, errors="coerce") % 1 > 0).any():
            raise ValueError(f"{path}: the column {label!r} must hold classes, but has fractions")
        X = table.apply(lambda column: column.str.lower()).replace({"true": "1", "false": "0"})
        X = X.apply(pandas.to_numeric, errors="coerce")
        for row, column in np.argwhere(X.isna().to_numpy())[:1]:
            raise ValueError(
                f"{path}, row {row}, column {X.columns[column]!r}: "
                f"{table.iat[row, column]!r} is not a number"
            )
        return cls(X, y.mask(y == ""))

    def __repr__(self) -> str:
        return f"Labelled({len(self._rows)} rows, {self.n_features} features, {self.arms} classes)"

    def generate(self, rounds: int, rng: np.random.Generator) -> Iterator[Rounds]:
        for times in batches(rounds, self.n_features + self.arms):
            drawn = rng.integers(len(self._rows), size=len(times))
            rewards = (self._right_arms[drawn, None] == np.arange(self.arms)).astype(np.float64)
            yield Rounds(dense_rows(self._rows, drawn), rewards, rewards)


def digits() -> Labelled:
    """The 1,797 handwritten digits that scikit-learn ships, each scaled to unit length.

    The images are from the UCI optical digits data of Alpaydin and Kaynak. Needs the ``digits``
    extra.
    """
    X, y = require("sklearn.datasets", "digits").load_digits(return_X_y=True)
    return Labelled(X / np.linalg.norm(X, axis=1, keepdims=True), y)
