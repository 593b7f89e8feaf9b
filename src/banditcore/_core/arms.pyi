from typing import Final

MAX_ARMS: Final[int]
MAX_MODEL_SIZE: Final[int]

def check_size(n_arms: int, dim: int) -> None: ...
