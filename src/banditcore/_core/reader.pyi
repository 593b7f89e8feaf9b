from typing import Any

import numpy as np
from numpy.typing import NDArray

def read_plain_dict(
    values: Any, column_of: dict[Any, int], width: int
) -> NDArray[np.float64] | None: ...
