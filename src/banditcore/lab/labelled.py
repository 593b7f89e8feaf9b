"""Classification data, played as a bandit."""

import os
import re
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from banditcore.inputs import Features, SparseRows, align_rows, read_records
from banditcore.lab._support import as_labels, check_rows, dense_rows, read_numbers_or_none, require
from banditcore.lab.protocols import Rounds, batches

_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*([eE][-+]?\d+)?")


class Labelled:
    """A labelled data set as a per-arm problem: the arms are the classes, and the right one pays 1.

    Each round draws a row at random, and regret is the number of mistakes. No row comes twice,
    unless the run is longer than the data set: it then draws with replacement.

    Parameters
    ----------
    X : table, list of records, array or sparse matrix, (n, d)
    y : array, series or one-column frame, (n,)
        The class of each row, which a pandas series matches to a frame by its index.
    records : bool, optional
        Whether policies get the rows as raw records. By default they do unless `X` is an array or
        a sparse matrix, or has only numbers and no gaps: those are used as they are.

    Attributes
    ----------
    classes : tuple
        The class that each arm stands for, in order of first appearance.
    n_rows : int
    remarks : tuple of str
        Anything surprising in how `from_csv` read a column.
    """

    remarks: tuple[str, ...] = ()
    noise = 0.5  # holds for any reward in [0, 1]

    def __init__(self, X: Any, y: Any, *, records: bool | None = None) -> None:
        (y,) = align_rows(X, y=y)
        self._rows = _read_rows(X, records)
        raw = isinstance(self._rows, np.ndarray)
        if len(self._rows.shape) != 2 - raw or 0 in self._rows.shape:
            raise ValueError(f"X must have shape (rows, features), not {self._rows.shape}")
        labels = as_labels("y", y, len(self._rows))
        discrete = [not isinstance(label, float) or label.is_integer() for label in labels]
        check_rows(np.array(discrete), "y must hold classes, but row {row} is a fraction")
        self.classes = tuple(dict.fromkeys(labels))
        arm_of = {label: arm for arm, label in enumerate(self.classes)}
        self._right_arms = np.array([arm_of[label] for label in labels])
        self.n_features: int | None = None if raw else self._rows.shape[1]
        self.n_rows, self.arms = len(self._rows), len(self.classes)

    @classmethod
    def from_csv(
        cls,
        path: str | os.PathLike[str],
        label: str,
        *,
        records: bool | None = None,
        **reading: Any,
    ) -> Self:
        """Read a file whose column `label` holds the classes, and whose others are the context.

        It may be in any format that the command line reads, and `reading` takes its options for
        that: `categorical`, `ignore`, `keep`, `table`, `encoding` and `decimal`.
        """
        from banditcore.lab._tables import TableReader, stack  # Arrow is slow to import

        with TableReader(path, labels=[label], **reading) as reader:
            parts = list(reader)
        y = [value for part in parts for value in part.named[label].to_pylist()]
        if any(_FRACTION.fullmatch(value) for value in set(y) if isinstance(value, str)):
            raise ValueError(f"{path}: the column {label!r} must hold classes, but has fractions")
        X = stack(part.fields for part in parts)
        if not X.num_columns:
            raise ValueError(f"{path} has no column but {label!r}")
        problem = cls(X, y, records=records)
        columns = reader.named[label], *reader.fields.values()
        problem.remarks = tuple(f"{c.name!r}: {c.remark()}" for c in columns if c.remark())
        return problem

    def __repr__(self) -> str:
        rows = "raw records" if self.n_features is None else f"rows, {self.n_features} features"
        return f"Labelled({self.n_rows} {rows}, {self.arms} classes)"

    def generate(self, rounds: int, rng: np.random.Generator) -> Iterator[Rounds]:
        order = rng.permutation(self.n_rows) if rounds <= self.n_rows else None
        for times in batches(rounds, (self.n_features or 1) + self.arms):
            drawn = rng.integers(self.n_rows, size=len(times)) if order is None else order[times]
            rewards = (self._right_arms[drawn, None] == np.arange(self.arms)).astype(np.float64)
            rows = self._rows
            contexts = rows[drawn] if isinstance(rows, np.ndarray) else dense_rows(rows, drawn)
            yield Rounds(contexts, rewards, rewards)


def _read_rows(X: Any, records: bool | None) -> Features | SparseRows | NDArray[Any]:
    """Numbers, or else an array of dicts."""
    numbers = read_numbers_or_none(X, "X", records)
    return np.array(read_records(X), dtype=object) if numbers is None else numbers


def digits() -> Labelled:
    """The 1,797 handwritten digits that scikit-learn ships, each scaled to unit length.

    The images are from the UCI optical digits data of Alpaydin and Kaynak. Needs the ``digits``
    extra.
    """
    X, y = require("sklearn.datasets", "digits").load_digits(return_X_y=True)
    return Labelled(X / np.linalg.norm(X, axis=1, keepdims=True), y)
