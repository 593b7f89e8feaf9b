"""SciPy's sparse arrays, which are made dense a chunk of rows at a time."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHUNK_SIZE = 2**19  # numbers: 4 MiB


def is_sparse(data: Any) -> bool:
    """Whether it is a SciPy sparse matrix or array."""
    module = sys.modules.get("scipy.sparse")  # slow to import, and loaded if there is such data
    return module is not None and bool(module.issparse(data))


def chunks(n_rows: int, row_size: int) -> list[slice]:
    """Split rows of `row_size` numbers into slices of about 4 MiB. No rows make one empty slice."""
    step = max(1, CHUNK_SIZE // max(row_size, 1))
    return [slice(start, start + step) for start in range(0, max(n_rows, 1), step)]


class SparseRows:
    """A sparse array of any format and shape, whose rows come out dense.

    Index it with a row's number, a slice or an array of numbers.

    Attributes
    ----------
    matrix : CSR matrix
        The data, with each row flattened.
    shape : tuple
    """

    def __init__(self, data: Any) -> None:
        self.shape: tuple[int, ...] = data.shape
        self.matrix = data.reshape((len(self), math.prod(self.shape[1:]))).tocsr()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        if isinstance(rows, int | np.integer):
            return np.asarray(self[[rows]][0])
        part = self.matrix[rows]
        return np.asarray(part.toarray()).reshape(part.shape[0], *self.shape[1:])
