"""Earlier formats, rewritten as the current one. What they give is checked like any other file."""

import math
from typing import Any

import numpy as np

from banditcore._saving.archive import Arrays, Header

_MAX_STAGES = 1024

# As in version 2.
_ARRAY_LENGTH = 16
_PINNED = 1e11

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


def _guarded_of_version_1(given: dict[str, Any], tally: np.ndarray, arrays: Arrays) -> Arrays:
    """Rewrites the guide in `arrays`, and returns the state.

    The guide had an exact offset, by way of theta1, a second fit to the constant 1. The offset is
    now the prior mean of an intercept, which is pinned to it if the policy has none of its own.
    """
    old = dict(zip(_TALLY, tally[: len(_TALLY)], strict=True))
    origin, offset, n = old["origin"], old["offset"], given["n_features"]
    coefs = np.zeros((0, n + 1))
    if "model0/coefs" in arrays:
        rows = arrays["model0/block_weight"] = arrays["model0/rows"]
        theta, theta1 = np.hsplit(arrays["model0/coefs"], 2)
        coefs = theta - offset * theta1
        if not given["fit_intercept"]:
            coefs = np.column_stack([coefs, np.zeros(len(coefs))])
            precision = _PINNED + old["offset_precision"] * rows / rows.sum()
            column = np.column_stack([-theta1, np.ones(len(coefs))]) / np.sqrt(precision)
            arrays["model0/factors"] = np.column_stack([arrays["model0/factors"], column])
        coefs[:, n] += offset
        arrays["model0/coefs"] = coefs

    ends = np.pad([-origin - old["lowest"], origin + old["highest"]], (0, _ARRAY_LENGTH - 2))
    prior_mean = np.pad([offset], (n, 0))
    scalars = {name: old[name] for name in ("variance", "directions", "spread")} | {
        "memory": old["updates"],
        "mean": origin + old["mean"],
        "level": origin,
        "varied": old["highest"] > old["lowest"],
        "coef_square": np.sum(coefs**2),
    }
    spent, log_det = tally[len(_TALLY) :].reshape(-1, 2).T.copy()
    return {name: np.array([value], np.float64) for name, value in scalars.items()} | {
        "levels": np.full(_ARRAY_LENGTH, origin),
        "accepted": ends,
        "extreme": ends,
        "prior_mean": prior_mean,
        "old_prior_mean": prior_mean,
        "spent": spent,
        "log_det": log_det,
    }


def from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """State that version 1 did not have is left out, and so starts as in a new policy."""
    # It did not record either: all names stayed over a reset, and every stream resumed.
    header = header | {"given_names": header["feature_names"], "seeded": True}
    header["thresholds"] = _thresholds_of_version_1(header)
    if header["policy"] == "SquareCB":  # its schedule took rewards to be of unit size
        header["parameters"] = header["parameters"] | {"gamma_scale": 10.0}

    arrays = dict(arrays)
    tally = arrays.pop("tally")
    for key, array in arrays.items():
        if key.endswith(("/rows", "/coefs")):
            arrays[key] = array.reshape(len(array), -1).astype(np.float64, copy=False)
    state = {"updates": tally[:1], "weight": tally[1:2]}
    if header["policy"] == "GuardedLinUCB":  # it never forgot
        header["parameters"] = header["parameters"] | {"half_life": math.inf}
        state |= _guarded_of_version_1(header["parameters"], tally, arrays)
    elif tally.shape != (4,) or tally[2:].any():
        raise ValueError("its tally has values that this policy cannot hold")
    return header, arrays | {f"state/{name}": values for name, values in state.items()}
