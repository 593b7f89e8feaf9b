"""GuardedLinUCB's guide in plain NumPy: sums of outer products, solved afresh after each change."""

import copy
import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from reference import Block, Staged
from reference_prior import PINNED, Prior, Survey, Units
from reference_rewards import SIGNS, TIMED_ROWS, Drift, Level, Order, Range, order_of_batch

LOG_FACTOR, KNEE, SHORT_HORIZON, SHORT_AVERAGE = 1.8, 1.3, 100, 50
RECENT_ROWS, MAX_STRETCH, MAX_RIDGE_SHARE = 2, 16, 0.01

GROWTH, SHORT_MEMORY, WORTH_FORGETTING = 0.3, 400, 0.85
WORK_PER_ROW, PASS_LENGTH, FITS_AFTER_MERGE = 1e5, 0.1, 2


@dataclass
class Arm:
    """What the guide keeps for an arm that has rows."""

    block: Block
    recent_errors: np.ndarray
    is_waiting: bool = False  # for the current pass
    last_row: int = 0
    withheld: np.ndarray = field(default_factory=lambda: np.zeros(2))


class Guide(Staged):
    """`models` are the stages, which it keeps in its units. `events` counts what it has done."""

    def __init__(self, n_features, n_stages, *, ridge, half_life, arms, **intercept):
        has_own = intercept.get("fit_intercept")
        has_own = arms is not None if has_own is None else has_own
        intercept_ridge = intercept.get("intercept_ridge")
        if ridge is None and (intercept_ridge or (arms is not None and not has_own)):
            ridge = 1.0
        self.d, self.ridge, self.half_life, self.events = n_features, ridge, half_life, Counter()
        self.is_pinned = ridge is not None and not has_own
        layout = {"arms": arms, "fit_intercept": True, "intercept_ridge": intercept_ridge}
        super().__init__(n_features, n_stages, ridge=ridge or 1.0, **layout)

    def reset(self):
        super().reset()
        given = self.empty.penalty.copy()
        given[-1] = PINNED if self.is_pinned else given[-1]
        self.units, self.prior = Units(self.d), Prior(self.d, self.ridge and given)
        self.range, self.level, self.order, self.drift = Range(), Level(), Order(), Drift()
        self.trained, self.spent = {}, np.zeros(len(self.models))
        self.n_rows = self.memory = self.rows_since_fit = self.last_square = 0
        self.mean = self.variance = self.kurtosis = self.spread = self.directions = 0.0
        self.row_weight = self.factor = self.next_factor = 1.0
        self.task = self.survey = None
        self.prior.set_precision(self.units, 1.0)

    def remove_arm(self, label):
        super().remove_arm(label)
        self.trained.pop(label, None)

    def copy_arm(self, source, target):
        super().copy_arm(source, target)
        copied = copy.deepcopy(self.trained.get(source))
        self.trained.pop(target, None)
        self.trained |= {target: copied} if copied else {}

    def vectors(self, X):
        return super().vectors(X if self.ridge else self.units.standardise(X))

    def under_prior(self, block):
        return replace(block, penalty=self.prior.precision, prior_mean=self.prior.mean)

    def estimate(self, X):
        blocks = dict.fromkeys(self.models[0], self.under_prior(self.empty))
        mean, width = self.evaluate(blocks | {k: v.block for k, v in self.trained.items()}, X)
        return self.level.value + mean, width

    def own_scores(self, mean, width):
        rows = max(self.memory, 1)
        if self.variance == 0:
            return mean + width
        if self.ridge:
            alpha = math.sqrt(2 * self.variance * math.log(rows) / max(1, self.directions))
            return mean + alpha * width + 2 * self.spread * width**2
        ceiling = math.sqrt(LOG_FACTOR * math.log(SHORT_HORIZON + rows))
        knee = KNEE * ceiling * math.sqrt(self.directions / (rows * self.row_weight))
        bonus = ceiling * math.sqrt(self.variance) * width**2 / (width + knee)
        return np.maximum(mean, -self.range.accepted[0]) + bonus

    # Learning a row

    def update_many(self, X, rewards, arms=None, weights=None):
        """It skips the rows of unknown arms."""
        for place, i in enumerate(order_of_batch(rewards, self.n_rows)):
            arm, weight = None if arms is None else arms[i], 1 if weights is None else weights[i]
            if arm in self.models[0]:
                self.update(X[i], rewards[i], arm, weight, timed=place < TIMED_ROWS)

    def update(self, x, reward, arm=None, weight=1.0, timed=True):
        if weight == 0:
            return
        z = self.vectors(x)
        if not self.n_rows:
            self.mean, self.row_weight = reward, weight
            self.level, self.order = Level(reward), Order(reward)
            self.prior.set_precision(self.units, weight)
        if arm not in self.trained:
            self.trained[arm] = Arm(self.under_prior(self.empty), np.zeros((2, len(z))))
        if not self.ridge:
            self.units.count(np.asarray(x, dtype=float))
        reward = self.admit(self.trained[arm], reward, weight)
        target = self.learn(self.trained[arm], z, reward, weight, timed)
        self.store_in_stages(z, target, arm, weight)
        self.refit_a_little()
        self.n_rows += 1

    def admit(self, arm, reward, weight):
        if not self.range.varied:  # until then, `withheld` marks the row that first had a value
            if not self.range.is_third_value(reward):
                is_new = self.range.count_first_value(reward)
                self.scale_withheld(~is_new)
                arm.withheld += weight * is_new
                return reward
            excess, shrinking = self.range.judge_first_values(reward)
            self.scale_withheld(excess)
            if shrinking:
                self.shrink_rewards(*shrinking)
        learnt, due = self.range.admit(reward)
        self.release(due)
        arm.withheld += weight * np.maximum(0, SIGNS * (reward - learnt))
        self.events["withhold"] += bool(learnt != reward)
        return learnt

    def scale_withheld(self, factors):
        for arm in self.trained.values():
            arm.withheld *= factors

    def release(self, sides):
        for side in sides:
            for arm in self.trained.values():
                if arm.withheld[side] and (weight := arm.block.gram[-1, -1]):
                    arm.block = lifted(arm.block, SIGNS[side] * arm.withheld[side] / weight)
                    self.events["release"] += 1
                arm.withheld[side] = 0

    def shrink_rewards(self, origin, ratio):
        def shrunk(block):
            return replace(block, moment=ratio * block.moment, prior_mean=ratio * block.prior_mean)

        for label, arm in self.trained.items():
            self.change_blocks(label, shrunk)
            arm.recent_errors *= ratio
        if self.survey:
            self.survey.departures *= ratio
            self.survey.squares *= ratio**2
        self.prior.mean, self.mean = ratio * self.prior.mean, origin + ratio * (self.mean - origin)
        self.variance, self.spread = ratio**2 * self.variance, ratio * self.spread
        self.level.shrink(origin, ratio)
        self.drift = Drift()
        self.events["shrink"] += 1

    def learn(self, arm, z, reward, weight, timed):
        """Returns the reward less the level."""
        fitted, square = z @ arm.block.theta, arm.block.width(z) ** 2
        error, variance = reward - self.level.value - fitted, 1 / weight + square
        timed &= self.order.is_time(reward, self.n_rows) and self.half_life != math.inf
        if timed:
            counts, before = self.is_another_arm(arm, z[:-1] @ z[:-1]), self.level.value
            error = self.level.track(reward - fitted, variance, weight, self.variance, counts)
            self.events["move level"] += bool(self.level.value != before)

        self.memory += 1
        self.row_weight += (weight - self.row_weight) / self.memory
        if self.n_rows:
            rows = self.n_rows + 1
            rows = max(self.memory, SHORT_AVERAGE) if rows > SHORT_AVERAGE else rows
            self.variance += 2 / rows * (error**2 / variance - self.variance)
            surprise = error**2 / variance / self.variance if self.variance > 0 else 0
            self.kurtosis += 2 / rows * (surprise**2 - self.kurtosis)
            self.directions += 2 / rows * (self.memory * square / variance - self.directions)
            self.spread += 2 / rows * (abs(reward - self.mean) - self.spread)
            self.mean += (reward - self.mean) / rows
        arm.block = arm.block.plus_row(z, fitted + error, weight)

        if self.half_life:
            self.next_factor *= 2 ** (-1 / self.half_life)
        elif timed and self.tells_of_drift(arm.block, z, variance, weight):
            foretold = arm.recent_errors @ (weight * arm.block.covariance @ z) / self.variance
            if self.drift.raises_alarm(
                foretold, error, variance * self.variance, self.memory, self.directions
            ):
                self.next_factor, self.drift = self.next_factor / 2, Drift()
                self.events["alarm"] += 1
            kept = 1 - 1 / Drift.spans(arm.block.gram[-1, -1] / self.row_weight)
            arm.recent_errors = kept[:, None] * arm.recent_errors + error / variance * z
        return fitted + error

    def tells_of_drift(self, block, z, variance, weight):
        shrinkage = block.covariance @ (block.moment - block.gram @ block.prior_mean)
        bias = variance * weight * z @ block.covariance @ (block.penalty * shrinkage)
        is_biased = self.ridge and bias**2 > MAX_RIDGE_SHARE * variance * self.variance
        return variance * weight <= 2 and self.variance > 0 and not is_biased

    def is_another_arm(self, arm, square):
        another = arm.last_row + RECENT_ROWS <= self.n_rows
        if len(self.models[0]) == 1:
            another = abs(square - self.last_square) > 1e-9 * square
        arm.last_row, self.last_square = self.n_rows + 1, square
        return another

    # Passes over the arms

    def refit_a_little(self):
        self.rows_since_fit += 1
        rows = max(self.memory, min(self.n_rows, SHORT_MEMORY))
        if not self.task and self.rows_since_fit * (1 + GROWTH) >= GROWTH * rows:
            self.start_pass("survey")
        if not self.task and self.next_factor < WORTH_FORGETTING:
            self.start_pass("apply")
        arms_per_row = min(1, len(self.models[0]) / self.memory)
        self.run(max(WORK_PER_ROW / ((self.d + 1) ** 3 + 2000), arms_per_row / PASS_LENGTH))
        self.events["pause"] += bool(self.task)

    def start_pass(self, task):
        self.task = task
        for arm in self.trained.values():
            arm.is_waiting = True
        if task == "survey":
            self.rows_since_fit, self.survey = 0, Survey(self.d + 1)
        else:
            self.factor, self.next_factor = self.next_factor, 1.0
            self.memory, self.spent = self.factor * self.memory, self.factor * self.spent

    def run(self, budget=math.inf):
        while self.task:
            waiting = [
                k for k in self.models[0] if k in self.trained and self.trained[k].is_waiting
            ]
            for label in reversed(waiting):
                if budget <= 0:
                    return
                budget -= 1
                self.trained[label].is_waiting = False
                if self.task == "survey":
                    self.survey.add(self.trained[label].block)
                else:
                    self.refit(label, self.factor)
            ended, self.task = self.task, None
            if ended == "survey":
                self.fit_prior()

    def fit_prior(self):
        if self.survey.count:
            fitted = self.prior.fit_mean(self.survey)
            if not self.ridge and self.variance > 0:
                unspent = 1 - self.directions / max(1, self.memory)
                self.prior.fit_taus(
                    self.survey, fitted, self.variance, unspent, self.n_rows, self.kurtosis
                )
        if self.units.have_moved():
            self.renew_units()
            self.events["renew units"] += 1
        else:
            self.prior.set_precision(self.units, self.row_weight)
            self.start_pass("apply")

    def change_blocks(self, label, change):
        self.trained[label].block = change(self.trained[label].block)
        for model in self.models:
            model[label] = change(model[label]) if model[label].count else self.empty

    def refit(self, label, factor):
        arm = self.trained[label]
        arm.block, arm.withheld = self.under_prior(arm.block), factor * arm.withheld
        if factor < 1:
            self.change_blocks(label, lambda block: block.scaled(factor))

    def renew_units(self):
        to_new = np.eye(self.d + 1) if self.ridge else self.units.renew()
        limited = to_new + np.diag(np.maximum(0, 1 / MAX_STRETCH - np.diag(to_new)))
        self.prior.mean = np.linalg.solve(limited.T, self.prior.mean)
        self.prior.set_precision(self.units, self.row_weight)

        def mapped(block):
            return replace(block, gram=to_new @ block.gram @ to_new.T, moment=to_new @ block.moment)

        for label, arm in self.trained.items():
            self.change_blocks(label, mapped)
            self.refit(label, 1)
            arm.recent_errors[:, :-1] = 0

    def settle(self):
        self.run()
        if self.next_factor < 1:
            self.start_pass("apply")
            self.run()

    # Reweighing

    def forget(self, factor):
        if factor < 1:
            self.settle()
            self.next_factor = factor
            self.settle()

    def merge(self, other):
        for label in other.models[0]:
            if label not in self.models[0]:
                self.add_arm(label)
        if not other.n_rows:
            return
        other = copy.deepcopy(other)
        self.settle()
        other.settle()
        self.pool_averages(other)
        if not self.ridge:
            self.units.pool(other.units)
        for guide in (self, other):
            guide.scale_withheld(guide.range.varied)
        self.range.pool(other.range)
        self.renew_units()
        other.renew_units()
        for label, theirs in other.trained.items():
            other.change_blocks(label, lambda b: lifted(b, other.level.value - self.level.value))
            for model, more in zip(self.models, other.models, strict=True):
                model[label] = model[label].plus(
                    more[label].gram, more[label].moment, more[label].count
                )
            if own := self.trained.get(label):
                own.block = own.block.plus(
                    theirs.block.gram, theirs.block.moment, theirs.block.count
                )
                own.withheld += theirs.withheld
            else:
                self.trained[label] = replace(theirs, block=self.under_prior(theirs.block))
        self.n_rows += other.n_rows
        self.release(self.range.confirm())
        self.fit(FITS_AFTER_MERGE)

    def fit(self, times):
        for _ in range(times):
            self.start_pass("survey")
            self.run()

    def pool_averages(self, other):
        share = other.memory and other.memory / (self.memory + other.memory)
        if not self.n_rows:
            share, self.level = 1, Level(other.level.value)
        for name in ("row_weight", "variance", "kurtosis", "directions", "mean", "spread"):
            setattr(self, name, (1 - share) * getattr(self, name) + share * getattr(other, name))
        for name in ("own_tau", "common_tau", "intercept_tau", "relevance") if share > 0.5 else ():
            setattr(self.prior, name, getattr(other.prior, name))
        self.memory, self.spent = self.memory + other.memory, self.spent + other.spent


def lifted(block, amount):
    """As if every row's target had been this much higher."""
    return replace(block, moment=block.moment + amount * block.gram[-1])
