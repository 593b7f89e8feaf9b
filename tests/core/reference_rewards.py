"""What GuardedLinUCB's guide makes of a stream of rewards: freaks, a moving level, and drift."""

import math

import numpy as np

REACH, EARLY_REACH = 2, 30

LEVEL_GAINS = np.array([0, *(0.5 / 4 ** np.arange(5))])
LOSS_MEMORY, CLEAR_LEAD = 500, 12

FAST_ROWS, SLOW_SHARE, LEAST_EVIDENCE_ROWS = 2, 0.3, 50
LEAST_ALARM, ALARM_PER_LOG_ROW, ALARM_PER_DIRECTION = 9, 1.2, 0.15

TIMED_ROWS, SHORTEST_SORTED, SORTED_ERRORS, SORTED_STEPS = 1024, 8, 4, 10

LOW, HIGH = 0, 1
SIGNS = np.array([-1.0, 1.0])


class Range:
    """The rewards that are believed. Arrays go by side, and the low side's values are negated."""

    def __init__(self):
        self.accepted, self.extreme = np.full((2, 2), -np.inf)
        self.times_seen, self.varied = np.zeros(2), False

    @property
    def length(self):
        return max(0.0, self.accepted.sum())

    def reach(self, side):
        return self.accepted[side] + REACH * self.length

    def is_third_value(self, reward):
        return self.length > 0 and not any(SIGNS * reward == self.accepted)

    def count_first_value(self, reward):
        """Returns whether it is a new end of the range, on each side."""
        values = SIGNS * reward
        is_new = values > self.accepted
        self.accepted, self.extreme = np.maximum([self.accepted] * 2, values)
        self.times_seen = self.times_seen * ~is_new + (values == self.accepted)
        return is_new

    def judge_first_values(self, third):
        """Returns the excess on each side, and any freak's other value and ratio of shrinking."""
        excess, shrinking = np.zeros(2), None
        for side in (LOW, HIGH):
            other = (SIGNS * self.accepted)[1 - side]
            gap = abs(third - other)
            if not shrinking and self.times_seen[side] == 1 and self.length > EARLY_REACH * gap:
                excess[side], shrinking = self.length - gap, (other, gap / self.length)
                self.accepted[side] = gap - self.accepted[1 - side]
        self.times_seen, self.varied = np.sign(excess), True
        return excess, shrinking

    def confirm(self, sides=(LOW, HIGH)):
        """Accepts the extremes that have come within reach, and returns their sides."""
        confirmed = []
        for side in sides if self.varied else ():
            self.extreme[side] = max(self.extreme[side], self.accepted[side])
            if self.times_seen[side] and self.extreme[side] <= self.reach(side):
                self.accepted[side], self.times_seen[side] = self.extreme[side], 0
                confirmed.append(side)
        return confirmed

    def admit(self, reward):
        """The part of the reward to learn now, and the sides whose withheld rewards are due."""
        side = HIGH if reward > self.accepted[HIGH] else LOW
        value = SIGNS[side] * reward
        if value <= self.accepted[side]:
            return reward, []
        self.accepted[side] = max(self.accepted[side], min(value, self.extreme[side]))
        due = self.confirm([side])
        if value <= self.reach(side):
            self.accepted[side] = max(self.accepted[side], value)
            return reward, due + self.confirm()
        self.extreme[side], self.times_seen[side] = value, 1
        return SIGNS[side] * self.accepted[side], due

    def pool(self, other):
        vouched = np.minimum(self.extreme, other.extreme)
        self.accepted = np.max([self.accepted, other.accepted, vouched], axis=0)
        self.extreme = np.maximum(self.extreme, other.extreme)
        self.times_seen += other.times_seen
        self.varied |= other.varied


class Level:
    """Moving averages of the errors compete to be taken off the rewards. The first stands still."""

    def __init__(self, value=0.0):
        self.value, self.candidates = value, np.full(len(LEVEL_GAINS), value, dtype=float)
        self.losses = np.zeros(len(LEVEL_GAINS))

    def shrink(self, origin, ratio):
        self.value = origin + ratio * (self.value - origin)
        self.candidates = origin + ratio * (self.candidates - origin)
        self.losses *= ratio**2

    def track(self, unexplained, variance, weight, noise, counts):
        """`unexplained` is the reward less the model's fit; `variance` is in units of `noise`."""
        errors = unexplained - self.candidates
        if counts and noise > 0:
            self.losses += (errors**2 - errors[0] ** 2) / variance - self.losses / LOSS_MEMORY
        best = self.losses.argmin() if self.losses.min() < -CLEAR_LEAD * noise else 0
        self.candidates += LEVEL_GAINS * errors / (variance * weight)
        self.candidates[0] += (self.candidates[best] - self.candidates[0]) / LOSS_MEMORY
        self.value = self.candidates[best]
        return errors[best]


class Order:
    """Tells a sorted log from the passing of time, row by row."""

    def __init__(self, first=0.0):
        self.last, (self.runs, self.steps) = first, np.zeros((2, 2))

    def is_time(self, reward, n_earlier):
        step, self.last = SIGNS * (reward - self.last), reward
        self.runs, self.steps = (step >= 0) * [self.runs + 1, self.steps + (step > 0)]
        return self.runs.max() <= n_earlier / 2 and self.steps.max() < SORTED_STEPS


def order_of_batch(rewards, seed):
    """The order in which `update_many` takes the rows."""
    timed, rest = np.asarray(rewards[:TIMED_ROWS], float), range(TIMED_ROWS, len(rewards))
    if len(timed) < SHORTEST_SORTED:
        return range(len(timed))
    steps, centred = set(np.sign(np.diff(timed))) - {0}, timed - timed.mean()
    products, squares = centred[1:] @ centred[:-1], centred[1:] @ centred[1:]
    correlated = len(steps) == 2 and products * math.sqrt(len(timed)) > SORTED_ERRORS * squares
    if len(steps) != 1 and not correlated:
        return range(len(rewards))
    order = list(range(len(timed)))
    for i in range(len(timed)):
        seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        place = (seed >> 32) * (i + 1) >> 32
        order[i], order[place] = order[place], order[i]
    return [*order, *rest]


class Drift:
    """Whether recent errors, over a short span and over a long one, foretell the next."""

    def __init__(self):
        self.sums, self.squares, self.expected_squares = np.zeros((3, 2))

    @staticmethod
    def spans(rows):
        return np.array([FAST_ROWS, max(FAST_ROWS, SLOW_SHARE * rows)])

    def raises_alarm(self, foretold, error, error_variance, memory, directions):
        kept = 1 - 1 / max(memory / 2, LEAST_EVIDENCE_ROWS)
        self.sums = kept * self.sums + error * foretold
        self.squares = kept**2 * self.squares + (error * foretold) ** 2
        self.expected_squares = kept**2 * self.expected_squares + error_variance * foretold**2
        standard_errors = np.sqrt(np.maximum(self.squares, self.expected_squares))
        limit = math.sqrt(
            max(
                LEAST_ALARM, ALARM_PER_LOG_ROW * math.log(memory) + ALARM_PER_DIRECTION * directions
            )
        )
        return any(self.sums > limit * standard_errors)
