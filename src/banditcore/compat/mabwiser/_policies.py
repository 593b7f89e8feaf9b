"""The named tuples that describe a policy, and the core policy that each one stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import banditcore
from banditcore.compat._common import TINY_RIDGE, given
from banditcore.inputs import check_real


def _refuse(name: str) -> NoReturn:
    raise NotImplementedError(
        f"banditcore does not offer {name}: it has the learning policies {', '.join(_OFFERED)}, "
        "and no neighborhood policy"
    )


class _NotOffered:
    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        _refuse(cls.__qualname__)


class LearningPolicy:
    """The policies that `MAB` takes.

    In each, `l2_lambda` is the ridge. `scale=True` standardises every feature by its mean and
    standard deviation over all arms, and gives each arm an intercept. The scales follow the
    data until they rest on 1,000 rows.
    mabwiser's context-free policies raise `NotImplementedError`.
    """

    class LinUCB(NamedTuple):
        """Choose the arm with the highest `mean + alpha * width`."""

        alpha: float = 1.0
        l2_lambda: float = 1.0
        scale: bool = False

    class LinTS(NamedTuple):
        """Choose by a normal draw around each arm's mean, with deviation `alpha * width`."""

        alpha: float = 1.0
        l2_lambda: float = 1.0
        scale: bool = False

    class LinGreedy(NamedTuple):
        """Choose at random with chance `epsilon`, and otherwise the arm with the highest mean."""

        epsilon: float = 0.1
        l2_lambda: float = 1.0
        scale: bool = False

    class SupLinUCB(NamedTuple):
        """`banditcore.SupLinUCB`, which describes the arguments. None is its default."""

        horizon: int
        noise: float
        theta_norm: float | None = None
        delta: float | None = None
        stage_ratio: float | None = None
        alpha: float | None = None
        l2_lambda: float | None = None
        scale: bool = False
        fit_intercept: bool | None = None

    class GuardedLinUCB(NamedTuple):
        """`banditcore.GuardedLinUCB`, which describes the arguments. None is its default."""

        alpha: float | None = None
        l2_lambda: float | None = None
        scale: bool = False
        noise: float | None = None
        theta_norm: float | None = None
        patience: float | None = None
        delta: float | None = None
        stage_ratio: float | None = None
        fit_intercept: bool | None = None
        half_life: float | None = None

    class EpsilonGreedy(_NotOffered): ...

    class Popularity(_NotOffered): ...

    class Random(_NotOffered): ...

    class Softmax(_NotOffered): ...

    class ThompsonSampling(_NotOffered): ...

    class UCB1(_NotOffered): ...


class NeighborhoodPolicy:
    """Here so that mabwiser's import line works. Each member raises `NotImplementedError`."""

    class Clusters(_NotOffered): ...

    class KNearest(_NotOffered): ...

    class LSHNearest(_NotOffered): ...

    class Radius(_NotOffered): ...

    class TreeBandit(_NotOffered): ...


LearningPolicyType = (
    LearningPolicy.LinUCB
    | LearningPolicy.LinTS
    | LearningPolicy.LinGreedy
    | LearningPolicy.SupLinUCB
    | LearningPolicy.GuardedLinUCB
)
NeighborhoodPolicyType = None

_STAGED = ("SupLinUCB", "GuardedLinUCB")
_OFFERED = ("LinUCB", "LinTS", "LinGreedy", *_STAGED)


def check_policies(learning_policy: Any, neighborhood_policy: Any) -> None:
    """Accept one of our learning policies, or mabwiser's own tuple of the same name."""
    if neighborhood_policy is not None:
        _check_family(neighborhood_policy, "NeighborhoodPolicy")
        _refuse(type(neighborhood_policy).__qualname__)
    _check_family(learning_policy, "LearningPolicy")
    name = type(learning_policy).__name__
    if name not in _OFFERED:
        _refuse(type(learning_policy).__qualname__)
    if not isinstance(learning_policy.scale, bool):
        raise TypeError(f"scale must be True or False, not {learning_policy.scale!r}")
    closed = name != "LinTS"  # as in mabwiser, which refuses its zeros
    if learning_policy.l2_lambda is not None or name not in _STAGED:
        check_real(learning_policy.l2_lambda, "l2_lambda", closed=closed)
    if name == "LinGreedy":
        check_real(learning_policy.epsilon, "epsilon", 0, 1)
    elif name in ("LinUCB", "LinTS"):
        check_real(learning_policy.alpha, "alpha", closed=closed)
    build_policy(learning_policy, 1, arms=1)  # the core checks the rest now, not at the first fit


def _check_family(policy: Any, family: str) -> None:
    if not type(policy).__qualname__.startswith(f"{family}."):
        raise TypeError(f"expected a member of {family}, called with its arguments: {policy!r}")


def build_policy(learning_policy: Any, n_features: int, **layout: Any) -> banditcore.Policy:
    """Return the untrained core policy that `learning_policy` describes."""
    name, arguments = type(learning_policy).__name__, learning_policy._asdict()
    ridge = arguments.pop("l2_lambda")
    arguments["ridge"] = TINY_RIDGE if ridge == 0 else ridge
    scale = arguments.pop("scale")
    # mabwiser's models have no intercept, but centred features cannot do without one.
    if arguments.get("fit_intercept") is None and (scale or name not in _STAGED):
        arguments["fit_intercept"] = scale
    if "epsilon" in arguments:  # MAB explores by itself, to draw the numbers that mabwiser draws
        arguments["epsilon"] = 0.0
    core: Callable[..., banditcore.Policy] = getattr(banditcore, name)
    return core(n_features, ties="first", **given(arguments), **layout)
