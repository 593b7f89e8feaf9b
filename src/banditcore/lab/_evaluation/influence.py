"""Which fields decide who gets which arm."""

import numpy as np

from banditcore.lab._evaluation.groups import group
from banditcore.lab._evaluation.model import Model
from banditcore.lab._evaluation.result import Influence, Segment
from banditcore.lab._evaluation.rows import Rows

_MOST_FIELDS = 20
_ROWS, _BYTES = 4000, 2**22
_SEGMENTS = 6


def influences(model: Model, sample: Rows) -> list[Influence]:
    """For the fields that move the predictions most, in the order of their sway on the choice."""
    fields = sample.fields[: min(_ROWS, 100 + _BYTES * len(sample) // (sample.fields.nbytes + 1))]
    means = model.means(fields)
    chosen, n_arms = means.argmax(axis=1), means.shape[1]
    as_logged = {own: name for name, own in model.names.items()}
    found = []
    for field in model.policy.summary().fields[:_MOST_FIELDS]:
        name = as_logged[str(field.name)]
        # The rows are in a random order, so the next row's value is a random one.
        shuffled = fields[name].take(np.roll(np.arange(len(fields)), 1))
        others = model.means(fields.set_column(fields.column_names.index(name), name, shuffled))
        labels, rows, codes = group(fields[name], _SEGMENTS)
        counts = np.zeros((len(labels), n_arms))
        np.add.at(counts, (codes, chosen[rows]), 1)
        segments = [
            Segment(label, float(row.sum() / len(fields)), tuple((row / row.sum()).tolist()))
            for label, row in zip(labels, counts, strict=True)
            if row.any()
        ]
        changes = float(np.mean(others.argmax(axis=1) != chosen))
        found.append(Influence(name, changes, float(field.effect), tuple(segments)))
    return sorted(found, key=lambda influence: -influence.changes)
