"""contextualbandits' `LinUCB` and `LinTS`."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.compat._common import TINY_RIDGE, blank_model
from banditcore.compat.contextualbandits import _priors
from banditcore.compat.contextualbandits._base import ScoringOnlinePolicy
from banditcore.compat.contextualbandits._inputs import non_negative, on_dense, require
from banditcore.inputs import is_sparse, read_features

# The size of the noise that breaks ties at random, for scores of at most 1.
_TIE_NOISE = 1e-12


class _LinearPolicy[Core: (banditcore.LinUCB, banditcore.LinTS)](ScoringOnlinePolicy[Core]):
    """Adds the rules for arms with few rewards. While none applies, the core alone chooses."""

    _AUTO_PRIOR_STRENGTH: float
    _one_draw_per_batch = False
    ucb_from_empty = False

    def _set_model(self, lambda_: float, fit_intercept: bool, use_float: bool, method: str) -> None:
        require(method in ("chol", "sm"), f"method must be 'chol' or 'sm', not {method!r}")
        self.lambda_ = non_negative("lambda_", lambda_)
        self.fit_intercept = bool(fit_intercept)
        self.use_float = bool(use_float)
        self.method = method

    def _model_arguments(self) -> dict[str, Any]:
        return {
            "ridge": self.lambda_ or TINY_RIDGE,
            "fit_intercept": self.fit_intercept,
            "intercept_ridge": TINY_RIDGE,
        }

    def _set_rules(self, beta_prior: Any, smoothing: Any, noise_to_smooth: bool) -> None:
        if isinstance(beta_prior, str) and beta_prior == "auto":
            beta_prior = _priors.automatic_prior(self._AUTO_PRIOR_STRENGTH, self.nchoices)
        self.beta_prior = beta_prior
        self.smoothing = smoothing
        self.noise_to_smooth = bool(noise_to_smooth)
        self._prior: _priors.ArmParameters | None = None
        self._smoothing: _priors.ArmParameters | None = None
        if beta_prior is not None:
            rows = _priors.parse_prior(beta_prior)
            self._prior = _priors.ArmParameters("beta_prior", rows, self.nchoices)
        if smoothing is not None:
            rows = _priors.parse_smoothing(smoothing)
            self._smoothing = _priors.ArmParameters("smoothing", rows, self.nchoices)
        self._outcomes = np.zeros((self.nchoices, 2))  # each arm's rows with a reward, and without
        self._untrained = np.arange(self.nchoices)
        self._rules_apply = True

    def add_arm(
        self,
        arm_name: Any = None,
        fitted_classifier: None = None,
        n_w_rew: int = 0,
        n_wo_rew: int = 0,
        smoothing: Any = None,
        beta_prior: Any = None,
        refit_buffer_X: Any = None,
        refit_buffer_r: Any = None,
        f_grad_norm: Any = None,
        case_one_class: Any = None,
    ) -> Self:
        """Add an untrained arm. Without a name, it gets the last arm's number plus one.

        `n_w_rew` and `n_wo_rew` are rows with and without a reward that count towards the arm's
        prior and smoothing. `smoothing` and `beta_prior` are the arm's own, where the constructor
        was given any. The last four arguments concern other policies, and have no effect on
        contextualbandits' linear ones either.
        """
        if fitted_classifier is not None:
            raise NotImplementedError("banditcore cannot start an arm from a fitted_classifier")
        if beta_prior is not None and self.beta_prior is None:
            raise ValueError("an arm can have a beta_prior only if the constructor was given one")
        outcomes = non_negative("n_w_rew", n_w_rew), non_negative("n_wo_rew", n_wo_rew)
        new_rows = [
            (parameters, parameters.row_for_new_arm(None if given is None else parse(given)))
            for parameters, given, parse in (
                (self._prior, beta_prior, _priors.parse_prior),
                (self._smoothing, smoothing, _priors.parse_smoothing),
            )
            if parameters is not None
        ]
        super().add_arm(arm_name)
        for parameters, row in new_rows:
            parameters.append(row)
        self._outcomes = np.vstack([self._outcomes, outcomes])
        self._review_rules()
        return self

    def drop_arm(self, arm_name: Any) -> Self:
        position = self._position(arm_name)
        super().drop_arm(arm_name)
        for parameters in filter(None, (self._prior, self._smoothing)):
            parameters.delete(position)
        self._outcomes = np.delete(self._outcomes, position, axis=0)
        self._review_rules()
        return self

    @property
    def _fitted_prior(self) -> _priors.ArmParameters | None:
        return None if self.ucb_from_empty else self._prior

    def _learnt(self, a: NDArray[Any], r: NDArray[Any], *, afresh: bool) -> None:
        if afresh:
            self._outcomes[:] = 0
        elif not self._rules_apply:
            return  # every arm has outgrown the rules, and more rows cannot undo that
        if self._fitted_prior or self._smoothing:
            self._count_outcomes(self._table.positions(a), r > 0)
        self._review_rules()

    def _count_outcomes(self, positions: NDArray[np.intp], rewarded: NDArray[np.bool_]) -> None:
        cells = 2 * positions + ~rewarded
        counts = np.bincount(cells, minlength=2 * self.nchoices).reshape(-1, 2)
        if self.assume_unique_reward:
            counts[:, 1] += counts[:, 0].sum() - counts[:, 0]
        self._outcomes += counts

    def _review_rules(self) -> None:
        assert self.policy is not None
        (self._untrained,) = (self.policy.arm_counts == 0).nonzero()
        prior = self._fitted_prior
        self._rules_apply = bool(
            self._smoothing
            or self._one_draw_per_batch
            or len(self._untrained)
            or (prior and _priors.under_prior(prior.rows, self._outcomes).any())
        )

    def _choose(self, X: Any) -> NDArray[Any]:
        if self.policy is None:
            return super()._choose(X)
        if self._rules_apply:
            return self._names_at(self._scores(self.policy, X).argmax(axis=1))
        if type(X) is np.ndarray:
            return self._names_of(self.policy.select_many(X))
        return super()._choose(X)

    def _scores(self, policy: Core, X: Any) -> NDArray[np.float64]:
        scores = self._model_scores(policy, X)
        if len(self._untrained):
            scores[:, self._untrained] = self._untrained_scores(X)
        if prior := self._fitted_prior:
            _priors.draw_from_priors(scores, prior.rows, self._outcomes, self.random_state)
        if self._smoothing:
            self._smooth(scores, self._smoothing, self._outcomes.sum(axis=1))
        return scores

    def _unfitted_scores(self, n_rows: int) -> NDArray[np.float64] | None:
        if not any(rule and rule.by_arm for rule in (self._prior, self._smoothing)):
            return None
        scores = np.zeros((n_rows, self.nchoices))
        if self._prior:
            a, b, _ = self._prior.rows.T
            scores = self.random_state.beta(a, b, scores.shape)
        if self._smoothing:
            self._smooth(scores, self._smoothing, 1)  # contextualbandits counts the draw as a row
        return scores

    def _smooth(
        self, scores: NDArray[np.float64], smoothing: _priors.ArmParameters, n: Any
    ) -> None:
        _priors.smooth(scores, smoothing.rows, n)
        if self.noise_to_smooth:
            scores += self.random_state.uniform(0, _TIE_NOISE, scores.shape)

    def _model_scores(self, policy: Core, X: Any) -> NDArray[np.float64]:
        return on_dense(policy.scores, X)

    def _untrained_scores(self, X: Any) -> NDArray[np.float64] | float:
        return 0.0


class LinUCB(_LinearPolicy[banditcore.LinUCB]):
    """Choose the arm with the highest `mean + alpha * width`.

    Parameters
    ----------
    nchoices : int, list, array or Series
        The number of arms, or their names.
    alpha : float
        Multiplies the width.
    lambda_ : float
        The ridge. It does not apply to the intercept.
    fit_intercept : bool
        Give each arm an intercept.
    use_float, method
        Checked and kept, but unused: the core always updates a float64 factor.
    ucb_from_empty : bool
        Score an untrained arm by `alpha * norm(x) / sqrt(lambda_)`, with ties broken at random,
        and do not use `beta_prior` after the first fit. If false, such an arm scores 0.
    beta_prior : None, "auto", ((a, b), n) or a list with one of those for each arm
        Until an arm has more than n rows with a positive reward and more than n without, score it
        by a draw from Beta(a + rows with, b + rows without).
    smoothing : None, (a, b) or a list with a pair for each arm
        Replace the score of an arm with n rows by `(score * n + a) / (n + b)`.
    noise_to_smooth : bool
        Break ties between smoothed scores at random.
    assume_unique_reward : bool
        Teach every other arm a reward of 0 for each row with a positive reward.
    random_state : None, int, RandomState or Generator
        Seeds all random choices.
    njobs
        Kept, but unused: it never changes a result. See `banditcore.set_num_threads`.

    Attributes
    ----------
    policy : banditcore.LinUCB or None
        The policy underneath, once fitted.
    """

    _AUTO_PRIOR_STRENGTH = 3.0

    def __init__(
        self,
        nchoices: Any,
        alpha: float = 1.0,
        lambda_: float = 1.0,
        fit_intercept: bool = True,
        use_float: bool = True,
        method: str = "sm",
        ucb_from_empty: bool = True,
        beta_prior: Any = None,
        smoothing: Any = None,
        noise_to_smooth: bool = True,
        assume_unique_reward: bool = False,
        random_state: Any = None,
        njobs: int | None = 1,
    ) -> None:
        super().__init__(nchoices, assume_unique_reward, random_state, njobs)
        self.reset_alpha(alpha)
        self._set_model(lambda_, fit_intercept, use_float, method)
        self._set_rules(beta_prior, smoothing, noise_to_smooth)
        self.ucb_from_empty = bool(ucb_from_empty)
        self._blank: banditcore.LinUCB | None = None

    def reset_alpha(self, alpha: float = 1.0) -> Self:
        """Change `alpha`, keeping all that was learnt."""
        self.alpha = non_negative("alpha", alpha)
        if self.policy is not None:
            self.policy.alpha = self.alpha
        return self

    def _build(self, n_features: int, **layout: Any) -> banditcore.LinUCB:
        return banditcore.LinUCB(n_features, alpha=self.alpha, **self._model_arguments(), **layout)

    def _untrained_scores(self, X: Any) -> NDArray[np.float64] | float:
        if not self.ucb_from_empty:
            return 0.0
        # The core's own width is no use here: a free intercept makes it all but infinite.
        if self._blank is None or self._blank.n_features != X.shape[1]:
            self._blank = blank_model(X.shape[1], self.lambda_ or TINY_RIDGE)
        rows = np.asarray(X) if hasattr(X, "columns") else X
        bonus: NDArray[np.float64] = self.alpha * on_dense(self._blank.scores, rows)
        if len(self._untrained) == 1:
            return bonus
        noise = self.random_state.random((len(bonus), len(self._untrained)))
        noise *= _TIE_NOISE * np.maximum(bonus, 1.0)
        return bonus + noise


class LinTS(_LinearPolicy[banditcore.LinTS]):
    """Choose by a draw from each arm's posterior. An untrained arm scores 0.

    The arguments not listed here are those of `LinUCB`.

    Parameters
    ----------
    v_sq : float
        Scales the posterior.
    sample_from : {"coef", "ci"}
        A score is normal around the arm's mean. Its deviation is `sqrt(v_sq) * width` for `"coef"`
        and, as in contextualbandits, `v_sq * width` for `"ci"`.
    n_presampled : None
        A pool of earlier draws is not offered, and raises `NotImplementedError`.
    sample_unique : bool
        If false, and sampling from `"coef"`, all rows of one call share one draw.
    """

    _AUTO_PRIOR_STRENGTH = 2.0

    def __init__(
        self,
        nchoices: Any,
        lambda_: float = 1.0,
        fit_intercept: bool = True,
        v_sq: float = 1.0,
        sample_from: str = "coef",
        n_presampled: int | None = None,
        sample_unique: bool = True,
        use_float: bool = False,
        method: str = "chol",
        beta_prior: Any = None,
        smoothing: Any = None,
        noise_to_smooth: bool = True,
        assume_unique_reward: bool = False,
        random_state: Any = None,
        njobs: int | None = 1,
    ) -> None:
        super().__init__(nchoices, assume_unique_reward, random_state, njobs)
        require(sample_from in ("coef", "ci"), "sample_from must be 'coef' or 'ci'")
        if sample_from == "coef" and n_presampled is not None:
            raise NotImplementedError(
                "banditcore does not offer n_presampled: leave it out, and every draw is fresh"
            )
        self._one_draw_per_batch = sample_from == "coef" and not sample_unique
        self.sample_from = sample_from
        self.n_presampled = n_presampled
        self.sample_unique = bool(sample_unique)
        self.reset_v_sq(v_sq)
        self._set_model(lambda_, fit_intercept, use_float, method)
        self._set_rules(beta_prior, smoothing, noise_to_smooth)

    def reset_v_sq(self, v_sq: float = 1.0) -> Self:
        """Change `v_sq`, keeping all that was learnt."""
        self.v_sq = non_negative("v_sq", v_sq)
        if self.policy is not None:
            self.policy.alpha = self._deviation()
        return self

    def reset_alpha(self, alpha: float = 1.0) -> Self:
        """Raise `ValueError`, as contextualbandits does: `LinTS` has `reset_v_sq` instead."""
        raise ValueError("LinTS has no alpha; use reset_v_sq")

    def _model_scores(self, policy: banditcore.LinTS, X: Any) -> NDArray[np.float64]:
        if not self._one_draw_per_batch:
            return super()._model_scores(policy, X)
        on_dense(policy.means, X)  # the core checks the rows and their column names
        rows = X if is_sparse(X) else read_features(X, policy.feature_names).values
        coef, intercept = policy.draw_coef()
        return np.asarray(rows @ coef.T + intercept)

    def _deviation(self) -> float:
        return math.sqrt(self.v_sq) if self.sample_from == "coef" else self.v_sq

    def _build(self, n_features: int, **layout: Any) -> banditcore.LinTS:
        arguments = self._model_arguments()
        return banditcore.LinTS(n_features, alpha=self._deviation(), **arguments, **layout)
