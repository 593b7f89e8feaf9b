"""The linear policies of Open Bandit Pipeline's `obp.policy`, on the banditcore core."""

import enum
import sys
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.compat._common import blank_model, given
from banditcore.inputs import check_integer, check_real, read_features, read_numbers

__all__ = ["GuardedLinUCB", "LinEpsilonGreedy", "LinTS", "LinUCB", "SupLinUCB"]


# The model of obp's own policies, which have no setting for either.
_OBP_MODEL: dict[str, Any] = {"ridge": 1.0, "fit_intercept": False}


class PolicyType(enum.Enum):
    """Stands in for obp's enum of this name in programs that do not import obp."""

    CONTEXTUAL = 2


@dataclass(eq=False)
class _ContextualPolicy[Core: banditcore.Policy]:
    dim: int
    n_actions: int
    len_list: int = 1
    batch_size: int = 1
    random_state: int | np.random.RandomState | None = None

    def __post_init__(self) -> None:
        check_integer(self.dim, "dim", 1)
        check_integer(self.n_actions, "n_actions", 2)
        check_integer(self.len_list, "len_list", 1, self.n_actions)
        check_integer(self.batch_size, "batch_size", 1)
        self.policy_name = self._name()
        self.initialize()

    def _name(self) -> str:
        raise NotImplementedError

    def _build(self, **layout: Any) -> Core:
        raise NotImplementedError

    def initialize(self) -> None:
        """Forget every reward, and start the random numbers again from `random_state`."""
        self.random_ = _legacy_generator(self.random_state)
        # obp gives a tie to the last action, so the core holds the actions in reverse.
        self.policy = self._build(arms=range(self.n_actions)[::-1], ties="first")
        self._checker = blank_model(self.dim) if self.batch_size > 1 else None
        self._waiting: list[tuple[NDArray[np.float64], float, int]] = []

    @property
    def policy_type(self) -> enum.Enum:
        """`PolicyType.CONTEXTUAL`: obp's own member once obp is imported, as its runners need."""
        module = sys.modules.get("obp.policy.policy_type", sys.modules[__name__])
        member: enum.Enum = module.PolicyType.CONTEXTUAL
        return member

    @property
    def n_trial(self) -> int:
        """The number of rewards given so far."""
        return self.policy.n_updates + len(self._waiting)

    @property
    def action_counts(self) -> NDArray[np.int64]:
        """The number of rewards given for each action."""
        waiting = np.array([action for _, _, action in self._waiting], np.int64)
        return self.policy.arm_counts[::-1] + np.bincount(waiting, minlength=self.n_actions)

    def update_params(self, action: int, reward: Any, context: NDArray[Any]) -> None:
        """Learn one reward. Choices reflect it once a whole batch of `batch_size` has come."""
        if not (hasattr(action, "__index__") and 0 <= action < self.n_actions):
            raise IndexError(f"action must be an integer from 0 to {self.n_actions - 1}: {action}")
        if isinstance(reward, np.ndarray):  # obp's own runners pass an array of one reward
            reward = reward.item()
        if self._checker is None:
            self.policy.update(context, reward, action)
            return
        # It keeps the columns' names only once it has learnt a row.
        self._checker.update(context, reward, 0, weight=0.0 if self._checker.n_updates else 1.0)
        row = read_features(context, self._checker.feature_names).values.flatten()
        self._waiting.append((row, read_numbers(reward, "reward").item(), int(action)))
        if len(self._waiting) >= self.batch_size:
            contexts, rewards, actions = map(np.array, zip(*self._waiting, strict=True))
            self.policy.update_many(contexts, rewards, actions)
            self._waiting.clear()


@dataclass(eq=False)
class _RankingPolicy[ScoringCore: banditcore.ScoringPolicy](_ContextualPolicy[ScoringCore]):
    @property
    def theta_hat(self) -> NDArray[np.float64]:
        """The coefficients, of shape (dim, n_actions)."""
        return self.policy.coef[::-1].T

    def select_action(self, context: NDArray[Any]) -> NDArray[np.int64]:
        """Return the best `len_list` actions for a context of shape (1, dim), best first."""
        _check_context(context)
        return self.policy.rank(context, self.len_list)


@dataclass(eq=False)
class LinUCB(_RankingPolicy[banditcore.LinUCB]):
    """Rank actions by `mean + epsilon * width`, with a ridge of 1.

    Parameters
    ----------
    dim : int
        Length of a context.
    n_actions : int
        Number of actions, at least 2.
    len_list : int
        Number of actions that `select_action` returns.
    batch_size : int
        Rewards take effect in batches of this many.
    random_state : int, RandomState or None
        None draws from NumPy's global random state.
    epsilon : float
        Multiplies the width.

    Attributes
    ----------
    policy : banditcore.Policy
        The policy underneath. Its arms are the actions in reverse order.
    """

    epsilon: float = 0.0

    def _name(self) -> str:
        return f"linear_ucb_{self.epsilon}"

    def _build(self, **layout: Any) -> banditcore.LinUCB:
        return banditcore.LinUCB(self.dim, alpha=self.epsilon, **_OBP_MODEL, **layout)

    def __setattr__(self, name: str, value: Any) -> None:
        # Programs decay exploration by assigning to epsilon, which has to reach the core.
        if name == "epsilon":
            check_real(value, name, 0)
            if hasattr(self, "policy"):
                self.policy.alpha = value
        super().__setattr__(name, value)


@dataclass(eq=False)
class LinTS(_RankingPolicy[banditcore.LinTS]):
    """Rank actions by a draw from each one's posterior. The arguments are those of `LinUCB`."""

    def _name(self) -> str:
        return "linear_ts"

    def _build(self, **layout: Any) -> banditcore.LinTS:
        seed = int.from_bytes(self.random_.bytes(16))
        return banditcore.LinTS(self.dim, alpha=1.0, seed=seed, **_OBP_MODEL, **layout)


@dataclass(eq=False)
class LinEpsilonGreedy(_RankingPolicy[banditcore.LinGreedy]):
    """Rank actions at random with chance `epsilon`, and otherwise by their means.

    The other arguments are those of `LinUCB`. A seed explores on the same rounds, with the same
    actions, as it does in obp.
    """

    epsilon: float = 0.0

    def _name(self) -> str:
        return f"linear_epsilon_greedy_{self.epsilon}"

    def _build(self, **layout: Any) -> banditcore.LinGreedy:
        check_real(self.epsilon, "epsilon", 0, 1)
        return banditcore.LinGreedy(self.dim, epsilon=0.0, **_OBP_MODEL, **layout)

    def select_action(self, context: NDArray[Any]) -> NDArray[np.int64]:
        """Return `len_list` distinct actions for a context of shape (1, dim)."""
        _check_context(context)
        best = self.policy.rank(context, self.len_list)  # first, so a bad context draws nothing
        if self.random_.random_sample() > self.epsilon:
            return best
        return self.random_.permutation(self.n_actions)[: self.len_list]


@dataclass(eq=False)
class SupLinUCB(_ContextualPolicy[banditcore.SupLinUCB]):
    """`banditcore.SupLinUCB` as an obp policy. It does not rank, so `len_list` must be 1.

    The positional arguments are those of `LinUCB`, and the keywords those of the core class.
    None leaves a keyword at the core's default.
    """

    _: KW_ONLY
    horizon: int
    noise: float
    theta_norm: float | None = None
    delta: float | None = None
    stage_ratio: float | None = None
    ridge: float | None = None
    alpha: float | None = None
    fit_intercept: bool | None = None

    def _name(self) -> str:
        return "sup_linear_ucb"

    def _build(self, **layout: Any) -> banditcore.SupLinUCB:
        if self.len_list != 1:
            raise ValueError("SupLinUCB picks one action; for len_list > 1 use GuardedLinUCB")
        return banditcore.SupLinUCB(self.dim, **_keywords(self), **layout)

    def select_action(self, context: NDArray[Any]) -> NDArray[np.int64]:
        """Return an array of one action for a context of shape (1, dim)."""
        _check_context(context)
        return self.policy.select_many(context)


@dataclass(eq=False)
class GuardedLinUCB(_RankingPolicy[banditcore.GuardedLinUCB]):
    """`banditcore.GuardedLinUCB` as an obp policy.

    The positional arguments are those of `LinUCB`, and the keywords those of the core class.
    None leaves a keyword at the core's default.
    """

    _: KW_ONLY
    noise: float | None = None
    theta_norm: float | None = None
    alpha: float | None = None
    patience: float | None = None
    delta: float | None = None
    stage_ratio: float | None = None
    ridge: float | None = None
    fit_intercept: bool | None = None
    half_life: float | None = None

    def _name(self) -> str:
        return "guarded_linear_ucb"

    def _build(self, **layout: Any) -> banditcore.GuardedLinUCB:
        return banditcore.GuardedLinUCB(self.dim, **_keywords(self), **layout)


def _keywords(policy: _ContextualPolicy[Any]) -> dict[str, Any]:
    return given({f.name: getattr(policy, f.name) for f in fields(policy) if f.kw_only})


def _check_context(context: Any) -> None:
    if not (isinstance(context, np.ndarray) and context.ndim == 2 and len(context) == 1):
        found = context.shape if isinstance(context, np.ndarray) else type(context).__name__
        raise ValueError(f"context must be a NumPy array of shape (1, dim), not {found}")


def _legacy_generator(random_state: Any) -> np.random.RandomState:
    if isinstance(random_state, np.random.RandomState):
        return random_state
    if random_state is None:  # shares the global state, so that numpy.random.seed governs it
        return np.random.RandomState(np.random.get_bit_generator())
    if not isinstance(random_state, int | np.integer):
        raise ValueError(f"random_state must be None, an int or a RandomState: {random_state!r}")
    return np.random.RandomState(random_state)
