"""mabwiser's `MAB` class."""

import sys
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.compat._arms import ArmTable
from banditcore.compat._common import check_row_order
from banditcore.compat.mabwiser._history import FINAL_ROWS, History
from banditcore.compat.mabwiser._inputs import (
    Scaler,
    as_column,
    as_features,
    as_rows,
    check_arm,
    check_arms,
    has_missing,
)
from banditcore.compat.mabwiser._policies import build_policy, check_policies
from banditcore.compat.mabwiser._warm_start import find_sources
from banditcore.inputs import check_integer, check_real

_SPARE_LABEL = "<an arm on the move>"


class MAB:
    """A contextual bandit with one linear model for each arm.

    Parameters
    ----------
    arms : list
        Distinct integers, floats or strings. A tie goes to the arm listed first.
    learning_policy : LearningPolicy
        For instance `LearningPolicy.LinUCB(alpha=1.25)`.
    neighborhood_policy : None
        Anything else raises `NotImplementedError`.
    seed : int
        Seeds all random choices.
    n_jobs, backend
        Checked and kept, but unused: they never change a result. See `banditcore.set_num_threads`.

    Attributes
    ----------
    policy : banditcore.Policy or None
        The policy underneath, once fitted. With `scale=True` it sees standardised features, and
        is replaced whenever the scales are revised.
    """

    is_contextual = True
    neighborhood_policy = None
    _history: History | None = None  # with scale=True, until the scales are final
    _imp = None  # mabwiser's Simulator looks here for a neighborhood policy

    def __init__(
        self,
        arms: list[Any],
        learning_policy: Any,
        neighborhood_policy: Any = None,
        seed: int = 123456,
        n_jobs: int = 1,
        backend: str | None = None,
    ) -> None:
        check_arms(arms)
        check_policies(learning_policy, neighborhood_policy)
        check_integer(seed, "seed", 0)
        check_integer(n_jobs, "n_jobs", -np.inf)
        if n_jobs == 0:
            raise ValueError("n_jobs cannot be 0")
        if not isinstance(backend, str | None):
            raise TypeError(f"backend must be a string, not {type(backend).__name__}")
        self.seed = seed
        self.n_jobs = n_jobs
        self.backend = backend
        self.policy: banditcore.Policy | None = None
        self._learning_policy = learning_policy
        self._table = ArmTable(arms)
        self._rng = np.random.default_rng(seed)
        self._epsilon: float = getattr(learning_policy, "epsilon", 0.0)
        self._scaler: Scaler | None = None
        self._borrowed_rows: dict[Any, int] = {}  # each warm-started arm's count when it started

    @property  # type: ignore[misc]
    def __class__(self) -> type[MAB]:
        # mabwiser's Simulator admits only instances of its own abstract base class. isinstance
        # reads this attribute first, so registering here works in any order of imports, and
        # without our importing mabwiser.
        if module := sys.modules.get("mabwiser.base_mab"):
            module.BaseMAB.register(MAB)
        return type(self)

    @property
    def arms(self) -> list[Any]:
        """The arms, in order. Assigning a list adds, removes and reorders arms to match it."""
        return self._table.public_arms

    @arms.setter
    def arms(self, arms: list[Any]) -> None:
        check_arms(arms)
        wanted = ArmTable(arms)
        for arm in [arm for arm in self._table.arms if arm not in wanted]:
            self.remove_arm(arm)
        remaining, in_order = iter(self._table.arms), True
        for arm in wanted.arms:
            in_order = in_order and arm in remaining  # which consumes the arms up to this one
            if arm not in self._table:
                self.add_arm(arm)
            elif not in_order:
                self._move_to_end(arm)

    @property
    def _is_initial_fit(self) -> bool:
        """Private in mabwiser, but mab2rec and ALNS read it."""
        return self.policy is not None

    @property
    def learning_policy(self) -> Any:
        """The learning policy given to the constructor."""
        return self._learning_policy

    @property
    def cold_arms(self) -> list[Any]:
        """The arms that have had neither a reward nor a warm start."""
        return list(compress(self._table.arms, self._cold_and_trained()[0]))

    def fit(self, decisions: Any, rewards: Any, contexts: Any = None) -> None:
        """Forget everything learnt, and learn these rows. The number of features may change."""
        decisions, rewards, rows = _training_data(decisions, rewards, contexts)
        history = History(self._table.labels) if self._learning_policy.scale else None
        policy = self._build(rows.shape[1], self._table.labels)
        self._learn(policy, None, history, decisions, rewards, rows)
        self._borrowed_rows = {}

    def partial_fit(self, decisions: Any, rewards: Any, contexts: Any = None) -> None:
        """Learn these rows on top of the earlier ones. Rows of removed arms are skipped."""
        if self.policy is None:
            self.fit(decisions, rewards, contexts)
        else:
            decisions, rewards, rows = _training_data(decisions, rewards, contexts)
            self._learn(self.policy, self._scaler, self._history, decisions, rewards, rows)

    def predict(self, contexts: Any = None) -> Any:
        """Return the chosen arm for one row, or a list of arms for several."""
        policy, rows = self._query(contexts)
        if len(rows) == 1:
            arm = self._table.arm_of[policy.select(rows)]
            if self._epsilon and self._rng.random() < self._epsilon:
                return self._table.arms[self._rng.random(len(self._table.arms)).argmax()]
            return arm
        chosen = self._table.to_arms(policy.select_many(rows))
        if self._epsilon:
            exploring, draws = self._explore(len(rows))
            chosen[exploring] = np.array(self._table.arms, object)[draws.argmax(axis=1)]
        return chosen.tolist()

    def predict_expectations(self, contexts: Any = None) -> Any:
        """Return a dict of every arm's score for one row, or a list of dicts for several.

        A score includes the bonus or the random draw. The staged policies do not always play the
        highest: `GuardedLinUCB` gives its guide's scores, and `SupLinUCB` each arm's mean at the
        last stage that the arm reached.
        """
        policy, rows = self._query(contexts)
        arms = self._table.arms
        if isinstance(policy, banditcore.ScoringPolicy):
            scores = policy.scores(rows).reshape(len(rows), len(arms))
        else:
            scores = self._last_stage_means(policy, rows)
        if self._epsilon:
            exploring, draws = self._explore(len(rows))
            scores[exploring] = draws
        expectations = list(map(dict, map(zip, repeat(arms), scores.tolist())))
        return expectations[0] if len(rows) == 1 else expectations

    def add_arm(self, arm: Any, binarizer: None = None) -> None:
        """Add an untrained arm. `binarizer` belongs to a policy that is not offered."""
        if binarizer is not None:
            raise ValueError("only ThompsonSampling takes a binarizer")
        check_arm(arm)
        if arm in self._table:
            raise ValueError(f"{arm!r} is already an arm")
        self._change_arms("add_arm", self._table.label_for(arm))
        self._table.add(arm)

    def remove_arm(self, arm: Any) -> None:
        """Remove an arm and its model."""
        if arm not in self._table:
            raise ValueError(f"{arm!r} is not an arm")
        self._change_arms("remove_arm", self._table.label_of[arm])
        self._table.remove(arm)
        self._borrowed_rows.pop(arm, None)

    def warm_start(self, arm_to_features: dict[Any, Any], distance_quantile: float) -> None:
        """Start each cold arm from a copy of the nearest trained arm, if that is near enough.

        Parameters
        ----------
        arm_to_features : dict
            A vector for every arm. Nearness is the cosine distance between vectors.
        distance_quantile : float
            "Near enough" is this quantile of the distances from each arm to its nearest neighbour.
        """
        if not isinstance(arm_to_features, dict):
            raise TypeError(f"arm_to_features must be a dict, not {type(arm_to_features).__name__}")
        check_real(distance_quantile, "distance_quantile", 0, 1)
        arms, labels = self._table.arms, self._table.labels
        if mismatched := arm_to_features.keys() ^ set(arms):
            raise ValueError(f"arm_to_features must hold exactly the arms; check {mismatched}")
        if self.policy is None:
            return
        features = list(map(arm_to_features.__getitem__, arms))
        pairs = find_sources(features, *self._cold_and_trained(), distance_quantile)
        for source, target in pairs:
            self._change_arms("copy_arm", labels[source], labels[target])
        counts = self.policy.arm_counts
        self._borrowed_rows.update({arms[target]: int(counts[target]) for _, target in pairs})

    def _cold_and_trained(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        arms = self._table.arms
        counts = np.zeros(len(arms), np.int64) if self.policy is None else self.policy.arm_counts
        borrowed = np.fromiter(map(self._borrowed_rows.get, arms, repeat(-1)), np.int64)
        trained = counts > np.maximum(borrowed, 0)
        return ~trained & (borrowed < 0), trained

    def _build(self, n_features: int, labels: list[int | str]) -> banditcore.Policy:
        seed = self._rng.spawn(1)[0]
        return build_policy(self._learning_policy, n_features, arms=labels, seed=seed)

    def _change_arms(self, method: str, *labels: int | str) -> None:
        if self.policy is not None:
            getattr(self.policy, method)(*labels)
        if self._history is not None:
            self._history.add_call(method, *labels)

    def _move_to_end(self, arm: Any) -> None:
        label = self._table.label_of[arm]
        for source, target in (label, _SPARE_LABEL), (_SPARE_LABEL, label):
            self._change_arms("add_arm", target)
            self._change_arms("copy_arm", source, target)
            self._change_arms("remove_arm", source)
        self._table.remove(arm)
        self._table.add(arm)

    def _learn(
        self,
        policy: banditcore.Policy,
        scaler: Scaler | None,
        history: History | None,
        decisions: Any,
        rewards: Any,
        rows: Any,
    ) -> None:
        """Add rows to a policy, its scaler and its history. These become ours unless it fails."""
        if not (self._learning_policy.scale and len(rows)):
            self._update(policy, decisions, rewards, rows)
        else:
            rows = as_features(rows, policy)
            if history is not None and history.is_outgrown_by(rows):
                if policy is self.policy:
                    policy = self._build(policy.parameters["n_features"], history.arms)
                scaler = history.repeat(policy, rows)
            assert scaler is not None
            scaler = scaler.extended(rows.values)
            self._update(policy, decisions, rewards, scaler(rows))
            if history is not None and history.n_rows + len(rows) < FINAL_ROWS:
                history.add_rows(rows, rewards, self._table.to_labels(decisions))
            else:
                history = None
        self.policy, self._scaler, self._history = policy, scaler, history

    def _update(self, policy: banditcore.Policy, decisions: Any, rewards: Any, rows: Any) -> None:
        try:
            policy.update_many(rows, rewards, self._table.to_labels(decisions))
        except KeyError:
            if unknown := set(decisions) - self._table.label_of.keys():
                raise ValueError(f"the decision {unknown.pop()!r} is not an arm") from None
            policy.update_many(rows, rewards, self._table.to_labels(decisions), unknown="skip")
        except ValueError as error:
            if has_missing(rewards):
                raise TypeError(f"rewards must be finite numbers: {error}") from None
            raise

    def _query(self, contexts: Any) -> tuple[banditcore.Policy, Any]:
        policy = self.policy
        if policy is None:
            raise RuntimeError("call fit or partial_fit before predicting")
        if type(contexts) is not np.ndarray or contexts.ndim != 2:
            if contexts is None:
                raise ValueError("a contextual policy needs contexts to predict")
            contexts = as_rows(contexts, series_is_one_row=policy.n_features != 1)
        if self._scaler is not None:
            contexts = self._scaler(as_features(contexts, policy))
        return policy, contexts

    def _explore(self, n_rows: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        """Return which rows explore, and their random scores, as mabwiser's seed would give."""
        exploring = self._rng.random(n_rows) < self._epsilon
        return exploring, self._rng.random((np.count_nonzero(exploring), len(self._table.arms)))

    def _last_stage_means(self, policy: Any, rows: Any) -> NDArray[np.float64]:
        means = np.empty((len(rows), len(self._table.arms)))
        for i in range(len(rows)):
            for stage in policy.explain(rows[i : i + 1]):
                means[i, self._table.positions(self._table.to_arms(stage.survivors))] = stage.mean
        return means


def _training_data(decisions: Any, rewards: Any, contexts: Any) -> tuple[Any, Any, Any]:
    check_row_order(contexts=contexts, decisions=decisions, rewards=rewards)
    decisions, rewards = as_column(decisions, "decisions"), as_column(rewards, "rewards")
    if type(contexts) is not np.ndarray or contexts.ndim != 2:
        contexts = as_rows(contexts, series_is_one_row=len(decisions) == 1)
    if not len(decisions) == len(rewards) == len(contexts):
        raise ValueError(
            f"got {len(decisions)} decisions, {len(rewards)} rewards and {len(contexts)} contexts"
        )
    return decisions, rewards, contexts
