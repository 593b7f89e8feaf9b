"""The standard units and the prior of GuardedLinUCB's guide, for columns that form one group."""

import math

import numpy as np

MAX_DEVIATION, MAX_MISFIT, MAX_OFF_CENTRE, FIRST_CHANGE = 16, 4, 0.1, 2

FIRST_OWN_TAU, FIRST_COMMON_TAU, SAFE_TAU = 0.5, 0.25, 1.5
MAX_STEP, MIN_TAU, MAX_TAU, MAX_INTERCEPT_TAU = 8, 1e-4, 1e6, 1e16
OWN_ALLOWANCE, INTERCEPT_ALLOWANCE, RELEVANCE_WEIGHT = 1.2, 2, 3
PINNED = 1e11


def ratio(above, below):
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0)


class Units:
    """z = (x - centre) * scale. A column that has never varied has a scale of 0."""

    def __init__(self, d):
        self.rows = 0
        self.centre, self.scale, self.mean, self.deviations, self.squares = np.zeros((5, d))

    @property
    def size(self):
        return ratio(self.squares, self.deviations)

    @property
    def variance(self):
        return ratio(self.deviations, self.size * self.rows)

    @property
    def misfit(self):
        return np.where(self.scale > 0, self.size * self.scale, 1)

    def standardise(self, X):
        steps = np.asarray(X, dtype=float) - self.centre
        unseen = FIRST_CHANGE * np.sign(steps) * (self.rows > 0)
        return np.where(self.scale > 0, steps * self.scale, unseen)

    def count(self, x):
        if not self.rows:
            self.centre, self.mean = np.array([x, x], dtype=float)
        self.rows += 1
        first = (self.scale == 0) & (x != self.centre)
        limit = np.where(first, np.inf, MAX_DEVIATION * self.size)
        step, kept = np.clip(x - self.mean, -limit, limit), 1 - 1 / self.rows
        self.mean += step / self.rows
        self.deviations += kept * abs(step) * np.where(first, FIRST_CHANGE, 1)
        self.squares += kept * step**2
        self.scale[first] = FIRST_CHANGE / abs(step[first])

    def have_moved(self):
        off_centre = np.sum(ratio(self.mean - self.centre, self.size) ** 2)
        return (
            abs(np.log(self.misfit)).max() > math.log(MAX_MISFIT) + 1e-3
            or off_centre > (MAX_OFF_CENTRE + 1e-5) * self.variance.sum()
        )

    def renew(self):
        """Returns the matrix that takes [z, 1] from the old units to the new."""
        scale = ratio(1, self.size)
        change = np.diag([*np.where(self.scale > 0, ratio(scale, self.scale), 1), 1])
        change[:-1, -1] = (self.centre - self.mean) * scale
        self.centre, self.scale = self.mean.copy(), scale
        return change

    def pool(self, other):
        rows = self.rows + other.rows
        step, between = other.mean - self.mean, self.rows * other.rows / rows
        pooled = (
            self.mean + step * other.rows / rows if self.rows else other.mean,
            np.hypot(self.deviations + other.deviations, 2 * between * step),
            self.squares + other.squares + between * step**2,
        )
        for units in (self, other):
            units.rows, (units.mean, units.deviations, units.squares) = rows, np.array(pooled)


def next_tau(tau, squares, count, allowance, limit):
    fitted = (allowance * tau * squares + min(2, 2 * tau)) / (max(0, count) + 1)
    fitted *= min(1, fitted / tau)
    return min(max(np.clip(fitted, tau / MAX_STEP, tau * MAX_STEP), MIN_TAU), limit)


class Survey:
    """What some arms say about the prior that they were fitted under."""

    def __init__(self, dim):
        self.count, self.information = 0, np.zeros((dim, dim))
        self.departures, self.squares = np.zeros((2, dim))

    def add(self, block):
        departure = block.covariance @ (block.moment - block.gram @ block.prior_mean)
        self.count += 1
        self.departures += departure
        self.squares += departure**2
        self.information += block.penalty[:, None] * (block.covariance @ block.gram)


class Prior:
    """Each arm's coefficients are N(mean, noise / precision). The intercept comes last."""

    def __init__(self, d, given_precision):
        self.is_learnt, self.precision = given_precision is None, given_precision
        self.mean, self.relevance = np.zeros(d + 1), np.ones(d)
        self.own_tau, self.common_tau, self.intercept_tau = FIRST_OWN_TAU, FIRST_COMMON_TAU, 1.0

    def set_precision(self, units, row_weight):
        if self.is_learnt:
            total = self.relevance @ units.variance
            total = max(total, 0.25) if total > 0 else len(self.relevance) / 2
            slopes = total * units.misfit**2 / (self.relevance * self.own_tau)
            self.precision = row_weight * np.append(slopes, 1 / self.intercept_tau)

    @property
    def common_precision(self):
        shares = np.append(np.full(len(self.relevance), self.own_tau / self.common_tau), 1e-12)
        return shares * self.precision

    def fit_mean(self, survey):
        """Returns how far the rows determine each entry."""
        free = slice(0 if self.is_learnt and survey.count > 1 else -1, None)
        common, fitted = self.common_precision, np.zeros(len(self.mean))
        pull = self.precision * survey.departures - np.append((common * self.mean)[:-1], 0)
        covariance = np.linalg.inv((survey.information + np.diag(common))[free, free])
        self.mean = self.mean.copy()
        self.mean[free] += covariance @ pull[free]
        fitted[free] = np.maximum(0, 1 - common[free] * np.diag(covariance))
        return fitted

    def fit_taus(self, survey, fitted, noise, unspent_share, n_rows, kurtosis):
        """MacKay's update: squared coefficients against the number that the rows determine."""
        squares = survey.squares * self.precision / noise
        counts = np.diag(survey.information) / self.precision - fitted
        own = squares[:-1].sum(), counts[:-1].sum()
        common = (self.mean**2 * self.common_precision)[:-1].sum() / noise, fitted[:-1].sum()
        excess = squares[:-1] * (max(0, own[1]) + 1) / (own[0] + 1)
        weight = np.maximum(0, counts[:-1]) + RELEVANCE_WEIGHT
        self.relevance = np.minimum(MAX_TAU, (self.relevance * excess + RELEVANCE_WEIGHT) / weight)

        doubt, limit = max(0.05, unspent_share) ** 1.5, min(MAX_TAU, max(1, n_rows / 4))
        if own[0] > 0:
            tau = next_tau(self.own_tau, *own, OWN_ALLOWANCE * doubt, limit)
            self.own_tau = max(min(tau, SAFE_TAU), tau / max(1, kurtosis / 3))
        if own[0] > 0 and survey.count > 1:
            self.common_tau = next_tau(self.common_tau, *common, doubt, limit**2)
        if survey.count > 1:
            self.intercept_tau = next_tau(
                self.intercept_tau, squares[-1], counts[-1], INTERCEPT_ALLOWANCE, MAX_INTERCEPT_TAU
            )
