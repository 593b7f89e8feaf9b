"""The arguments that every policy takes, and their checks."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from banditcore import _checks
from banditcore._inputs import columns
from banditcore._inputs.labels import Label
from banditcore.features.encoder import Encoder

Arms = int | Iterable[Label] | None
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Options(TypedDict, total=False):
    """Keyword arguments that every policy takes.

    Attributes
    ----------
    explore : float, default 0
        The share of choices that go to a uniform available arm, so that the policy's log can
        evaluate any other policy.
    fit_intercept : bool, optional
        Append a constant 1 to the features, so each model learns a level of its own. By default,
        a model for each arm has one. A shared model has one only for records, whose features are
        centred: it lifts all arms alike.
    intercept_ridge : float, optional
        The intercept's ridge, if it is to differ from `ridge`.
    ties : {"random", "first"}, default "random"
        Whether a tie is broken uniformly or goes to the first arm.
    feature_names : sequence of str, optional
        The columns' names, in order. By default, the first names that the policy learns from.
    categorical : list of field names, optional
        Fields whose numbers are labels, such as postcodes. This and the rest are for records.
    ignore : list of field names, optional
        Fields that are not to be read.
    curved : bool, default True
        Whether to add the features that let the policy learn thresholds and interactions.
    max_features : int, default 512
        The most columns that records may become, from 8 to 8,192.
    sample : table or list of records, optional
        Fixes the columns and their scales, in place of the warm-up. Policies that were built with
        the same one can be merged.
    """

    explore: float
    fit_intercept: bool | None
    intercept_ridge: float | None
    ties: Literal["random", "first"]
    feature_names: Iterable[str | int] | None
    categorical: Iterable[str | int] | None
    ignore: Iterable[str | int] | None
    curved: bool
    max_features: int
    sample: Any


_HINTS = ("categorical", "ignore", "curved", "max_features", "sample")


def read_options(options: Options, policy_name: str, needs_level: bool) -> dict[str, Any]:
    """The options that are among a policy's `parameters`, with their defaults."""
    if "arm_features" in options:
        raise TypeError(f"{policy_name} cannot learn from arm_features: use GuardedLinUCB")
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"{policy_name} has no argument {unknown[0]!r}")
    intercept, ridge = options.get("fit_intercept"), options.get("intercept_ridge")
    if intercept is None:
        intercept = needs_level
    return {
        "explore": _checks.real(options.get("explore", 0.0), "explore", 0, 1),
        "fit_intercept": _checks.switch(intercept, "fit_intercept"),
        "intercept_ridge": None if ridge is None else _checks.ridge(ridge, "intercept_ridge"),
        "ties": _checks.one_of(options.get("ties", "random"), "ties", ("random", "first")),
    }


def read_encoder(options: Options, n_features: int | None) -> Encoder | None:
    """For a policy without `n_features`."""
    hints: dict[str, Any] = {name: value for name, value in options.items() if name in _HINTS}
    if n_features is not None and hints:
        raise TypeError(f"{min(hints)} is for records: leave out n_features to read them")
    if n_features is None and options.get("feature_names") is not None:
        raise TypeError("feature_names needs n_features: records bring their own names")
    return Encoder(**hints) if n_features is None else None


def read_names(names: Iterable[str | int] | None, n_features: int) -> columns.Names | None:
    if names is None:
        return None
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise TypeError(f"feature_names must be a list of names, not {names!r:.60}")
    names = columns.as_names(names)
    if len(names) != n_features:
        raise ValueError(f"feature_names has {len(names)} names for {n_features} features")
    return names
