"""Earlier formats, rewritten as the current one. What they give is checked like any other file."""

import math

import numpy as np

from banditcore._saving.archive import Arrays, Header

_MAX_STAGES = 1024

# Version 1 kept all the state but the models in one array, "tally", in this order. Only
# GuardedLinUCB used more than the first two, and it went on with a pair for each stage.
_TALLY = (
    *("updates", "weight", "origin", "offset", "lowest", "highest", "mean", "variance", "spread"),
    *("directions", "offset_precision", "log_det", "theta_theta", "theta_theta1", "theta1_theta1"),
)


def _thresholds_of_version_1(header: Header) -> list[float]:
    """It did not save them, so these formulas must stay as they were."""
    given = header["parameters"]
    if header["policy"] not in ("SupLinUCB", "GuardedLinUCB"):
        return []
    ratio, last = given["stage_ratio"], []
    if header["policy"] == "GuardedLinUCB":
        n_falling = max(1, math.floor(-math.log(1e-6) / math.log(ratio) + 1e-9))
    else:
        size = header["blocks_at_birth"] * (given["n_features"] + given["fit_intercept"])
        n_stages = math.ceil(math.log(given["horizon"] / size) / (2 * math.log(ratio)) - 1e-12)
        n_falling, last = n_stages - 1, [math.sqrt(size / given["horizon"])]
    if n_falling > _MAX_STAGES:
        raise ValueError("it has too many stages")
    return [ratio**-stage for stage in range(1, n_falling + 1)] + last


def _state_of_version_1(policy: str, tally: np.ndarray) -> Arrays:
    state = {name: tally[i : i + 1] for i, name in enumerate(_TALLY)}
    if policy == "GuardedLinUCB":
        state["spent"], state["stage_log_det"] = tally[len(_TALLY) :].reshape(-1, 2).T.copy()
    elif tally.shape == (4,) and not tally[2:].any():
        state = {name: state[name] for name in _TALLY[:2]}
    else:
        raise ValueError("its tally has values that this policy cannot hold")
    return state | {name: np.zeros(1) for name in ("reward_weight", "reward_sum", "reward_squares")}


def from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    # It did not record either: all names stayed over a reset, and every stream resumed.
    header = header | {"given_names": header["feature_names"], "seeded": True}
    header["thresholds"] = _thresholds_of_version_1(header)
    if header["policy"] == "SquareCB":  # its schedule took rewards to be of unit size
        header["parameters"] = header["parameters"] | {"gamma_scale": 10.0}

    arrays = dict(arrays)
    state = _state_of_version_1(header["policy"], arrays.pop("tally"))
    for key, array in arrays.items():
        if key.endswith(("/rows", "/coefs")):
            arrays[key] = array.reshape(len(array), -1).astype(np.float64, copy=False)
    for name in ("arm_weight", "arm_sum", "arm_squares") if "model0/blocks" in arrays else ():
        arrays[f"model0/{name}"] = np.zeros((arrays["model0/blocks"].size, 1))
    return header, arrays | {f"state/{name}": values for name, values in state.items()}
