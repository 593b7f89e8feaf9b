"""What all four policies share: arms, learning, and choosing before the first fit."""

import copy
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.compat._arms import ArmTable
from banditcore.compat._common import check_row_order
from banditcore.compat.contextualbandits import _inputs
from banditcore.compat.contextualbandits._inputs import ArgumentError, on_dense, require
from banditcore.inputs import chunks, is_sparse


class OnlinePolicy[Core: banditcore.Policy]:
    """A policy with one model for each arm, built at the first fit."""

    # Unseeded policies share this one. Were it their own, their copies would all repeat its draws.
    random_state = np.random.default_rng()

    def __init__(
        self, nchoices: Any, assume_unique_reward: bool, random_state: Any, njobs: int | None
    ) -> None:
        self.nchoices, self.choice_names = _inputs.as_names(nchoices)
        self.assume_unique_reward = bool(assume_unique_reward)
        if random_state is not None:
            self.random_state = _inputs.as_generator(random_state)
        self.njobs = njobs
        self.policy: Core | None = None
        self._table = ArmTable(self._names().tolist())

    def _build(self, n_features: int, **layout: Any) -> Core:
        raise NotImplementedError

    def _learnt(self, a: NDArray[Any], r: NDArray[Any], *, afresh: bool) -> None:
        """Take note of rows that the core has accepted."""

    @property
    def is_fitted(self) -> bool:
        """Whether the policy has learnt any rows."""
        return self.policy is not None

    def fit(self, X: Any, a: Any, r: Any, continue_from_last: bool = False) -> Self:
        """Forget everything learnt, and learn that arm `a[i]` paid `r[i]` for the row `X[i]`.

        `continue_from_last` promises that the data extends that of the last fit. The model is then
        the same either way.
        """
        X, a, r = _training_data(X, a, r)
        if not len(r):  # the evaluators start this way, and expect random choices to follow
            self.policy = None
            return self
        seeded = self.random_state is not OnlinePolicy.random_state
        seed = int.from_bytes(self.random_state.bytes(16)) if seeded else None
        policy = self._build(X.shape[1], arms=self._table.labels, ties="first", seed=seed)
        self.policy = self._learn(policy, X, a, r)
        self._learnt(a, r, afresh=True)
        return self

    def partial_fit(self, X: Any, a: Any, r: Any) -> Self:
        """Learn these rows on top of the earlier ones."""
        if self.policy is None:
            return self.fit(X, a, r)
        X, a, r = _training_data(X, a, r)
        self.policy = self._learn(self.policy, X, a, r)
        self._learnt(a, r, afresh=False)
        return self

    def add_arm(self, arm_name: Any = None) -> Self:
        """Add an untrained arm. Without a name, it gets the last arm's number plus one."""
        policy = self._fitted("add")
        arms = self._table.arms
        if arm_name is None:
            if arms and isinstance(arms[-1], str):
                raise ValueError("the arms have names, so the new arm needs one")
            arm_name = arms[-1] + 1 if arms else 0
        elif self.choice_names is None:
            raise ValueError("the arms are numbered, so the new arm cannot have a name")
        if arm_name in self._table:
            raise ValueError(f"{arm_name!r} is already an arm")
        policy.add_arm(self._table.label_for(arm_name))
        self._table.add(arm_name)
        self.nchoices += 1
        if self.choice_names is not None:
            names = np.append(self.choice_names, arm_name)
            arms = self._table.arms
            # NumPy turns numbers into text when text joins them.
            self.choice_names = names if names.tolist() == arms else np.array(arms, object)
        return self

    def drop_arm(self, arm_name: Any) -> Self:
        """Remove an arm. A Python `int` is a position, and anything else is a name.

        The remaining arms keep their numbers, which `choice_names` then lists.
        """
        policy = self._fitted("drop")
        position = self._position(arm_name)
        arm = self._table.arms[position]
        policy.remove_arm(self._table.label_of[arm])
        self._table.remove(arm)
        self.choice_names = np.delete(self._names(), position)
        self.nchoices -= 1
        return self

    def _fitted(self, verb: str) -> Core:
        if self.policy is None:
            raise ValueError(f"cannot {verb} an arm before the first fit")
        return self.policy

    def _position(self, arm_name: Any) -> int:
        if isinstance(arm_name, int):
            if not -self.nchoices <= arm_name < self.nchoices:
                raise ValueError(f"no arm at position {arm_name}: there are {self.nchoices}")
            return arm_name
        if arm_name not in self._table:
            raise ValueError(f"{arm_name!r} is not an arm")
        return self._table.arms.index(arm_name)

    def _names(self) -> NDArray[Any]:
        return np.arange(self.nchoices) if self.choice_names is None else self.choice_names

    def _names_at(self, positions: NDArray[Any]) -> NDArray[Any]:
        return positions if self.choice_names is None else self.choice_names[positions]

    def _names_of(self, labels: NDArray[Any]) -> NDArray[Any]:
        if self.choice_names is None:
            return labels
        return self._table.to_arms(labels).astype(self.choice_names.dtype, copy=False)

    def _choose(self, X: Any) -> NDArray[Any]:
        if self.policy is None:
            return self._names_at(self.random_state.integers(self.nchoices, size=X.shape[0]))
        return self._names_of(on_dense(self.policy.select_many, X))

    def _learn(self, policy: Core, X: Any, a: NDArray[Any], r: NDArray[Any]) -> Core:
        """Return `policy`, or a copy, with the rows learnt. An error leaves `policy` as it was."""
        if type(X) is np.ndarray or not is_sparse(X):
            self._learn_dense(policy, X, a, r)
            return policy
        parts = chunks(*X.shape)
        if len(parts) > 1 and policy is self.policy:
            policy = copy.deepcopy(policy)
        for part in parts:
            try:
                self._learn_dense(policy, X[part].toarray(), a[part], r[part])
            except ValueError as error:
                error.add_note(f"Rows are counted from row {part.start} of X.")
                raise
        return policy

    def _learn_dense(self, policy: Core, X: Any, a: NDArray[Any], r: NDArray[Any]) -> None:
        try:
            policy.update_many(X, r, self._table.to_labels(a))
        except KeyError:
            unknown = set(a.tolist()).difference(self._table.arms)
            raise ValueError(f"a holds {unknown.pop()!r}, which is not an arm") from None
        if self.assume_unique_reward:
            self._teach_other_arms(policy, X, a, r)

    def _teach_other_arms(self, policy: Core, X: Any, a: NDArray[Any], r: NDArray[Any]) -> None:
        """Give each rewarded row to every other arm, with a reward of zero."""
        (rewarded,) = np.nonzero(r > 0)
        winners = self._table.positions(a[rewarded])
        labels = np.array(self._table.labels, object)
        by_row = getattr(X, "iloc", X)
        for part in chunks(len(rewarded), self.nchoices * X.shape[1]):
            rows, others = np.nonzero(winners[part, None] != np.arange(self.nchoices))
            policy.update_many(by_row[rewarded[part][rows]], np.zeros(len(rows)), labels[others])


def _reseed_unseeded_policies() -> None:
    OnlinePolicy.random_state = np.random.default_rng()


if hasattr(os, "register_at_fork"):  # not on Windows
    os.register_at_fork(after_in_child=_reseed_unseeded_policies)


class ScoringOnlinePolicy[ScoringCore: banditcore.ScoringPolicy](OnlinePolicy[ScoringCore]):
    """A policy that has a score for every arm."""

    def _scores(self, policy: ScoringCore, X: Any) -> NDArray[np.float64]:
        return on_dense(policy.scores, X)

    def _unfitted_scores(self, n_rows: int) -> NDArray[np.float64] | None:
        """Return the scores before the first fit, or None if all arms are alike."""
        return None

    def _choose(self, X: Any) -> NDArray[Any]:
        if self.policy is None and (scores := self._unfitted_scores(X.shape[0])) is not None:
            return self._names_at(scores.argmax(axis=1))
        return super()._choose(X)

    def _choose_with_scores(
        self, policy: ScoringCore, X: Any
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        scores = self._scores(policy, X)
        return scores.argmax(axis=1), scores

    def _rank(self, X: Any, n: int) -> NDArray[Any]:
        order = np.argsort(-self.decision_function(X), axis=1, kind="stable")
        return self._names_at(order[:, :n].copy())

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return the (rows, arms) scores that the policy ranks by."""
        X = _inputs.as_rows(X)
        if self.policy is not None:
            return self._scores(self.policy, X)
        scores = self._unfitted_scores(X.shape[0])
        return self.random_state.random((X.shape[0], self.nchoices)) if scores is None else scores

    def predict(
        self,
        X: Any,
        exploit: bool = False,
        output_score: bool = False,
        output_all_scores: bool = False,
    ) -> Any:
        """Choose an arm for each row.

        Before the first fit the choice is uniform, unless arms have their own priors or smoothing.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            One row for each choice.
        exploit : bool
            Choose by the mean alone, with no bonus, draw, prior or smoothing.
        output_score : bool
            Return a dict of the arms, `"choice"`, and their scores as a column, `"score"`.
        output_all_scores : bool
            Return that dict with the scores of all arms too, as `"scores"`.
        """
        if type(X) is not np.ndarray or X.ndim != 2:
            X = _inputs.as_rows(X)
        if not (exploit or output_score or output_all_scores):
            return self._choose(X)
        positions: NDArray[Any]
        if self.policy is None:
            if (scores := self._unfitted_scores(X.shape[0])) is not None:
                positions = scores.argmax(axis=1)
            else:
                positions = self.random_state.integers(self.nchoices, size=X.shape[0])
                scores = np.full((X.shape[0], self.nchoices), 1 / self.nchoices)
        elif exploit:
            scores = on_dense(self.policy.means, X)
            positions = scores.argmax(axis=1)
        else:
            positions, scores = self._choose_with_scores(self.policy, X)
        choice = self._names_at(positions)
        if not (output_score or output_all_scores):
            return choice
        result = {"choice": choice, "score": np.take_along_axis(scores, positions[:, None], 1)}
        return result | {"scores": scores} if output_all_scores else result

    def topN(self, X: Any, n: int) -> NDArray[Any]:
        """Return the best `n` arms for each row, best first."""
        require(n >= 1, f"n must be at least 1, not {n}")
        if n > self.nchoices:
            raise ValueError(f"n is {n}, but there are only {self.nchoices} arms")
        return self._rank(_inputs.as_rows(X), int(n))


def _training_data(X: Any, a: Any, r: Any) -> tuple[Any, NDArray[Any], NDArray[Any]]:
    if type(X) is not np.ndarray or X.ndim != 2:
        X = _inputs.as_rows(X)
    if type(a) is not np.ndarray or type(r) is not np.ndarray:
        check_row_order(X=X, a=a, r=r)
    if type(a) is not np.ndarray or a.ndim != 1:
        a = _inputs.as_column(a, "a")
    if type(r) is not np.ndarray or r.ndim != 1:
        r = _inputs.as_column(r, "r")
    if not X.shape[0] == len(a) == len(r):
        raise ArgumentError(f"got {X.shape[0]} rows, {len(a)} arms and {len(r)} rewards")
    return X, a, r
