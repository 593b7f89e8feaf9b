"""Logged decisions, checked once and lined up with a policy's arms and columns."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from banditcore import Candidates, Policy
from banditcore.inputs import (
    align_rows,
    chunks,
    read_arms,
    read_by_arm,
    read_candidates,
    read_masks,
)
from banditcore.lab._contexts import Contexts, Rows, take
from banditcore.lab._offers import Offers, as_masks
from banditcore.lab._outcomes import read_outcomes, read_slots
from banditcore.lab._support import Floats, Integers, Mask, check_finite, check_rows


class Log:
    """The decisions of a logging policy, in the order in which it made them.

    Parameters
    ----------
    contexts : array, table, list of records or sparse matrix
        (n, d) in the per-arm layout, or n rounds of (K, d) in the shared layout, where K may vary.
        A frame's columns are matched to a policy's by name, and pandas series to its rows by their
        index.
    choices : (n,), or (n, k) for slates
        The arm played: its label, or in the shared layout its index. Slates may differ in length,
        or have None in an empty slot.
    rewards : (n,) or (n, k)
    propensities : float, (n,) or (n, k)
        The chance that the logging policy had of making each choice, or of putting that arm in
        that slot. Required.
    arms : int or list of labels, optional
        Per-arm layout only: the arms that the logging policy could play. Masks, probabilities
        and predictions follow this order. By default, the labels in `choices` and `available`,
        sorted.
    available : optional
        The arms on offer in each row, as for `select_many`. In the per-arm layout, masks need
        `arms`. Lists of labels cost nothing for the arms that they leave out.
    slots : (n,), optional
        For a log with a row for each arm of a slate: the slot that it had, counted from 0.
    records : bool, optional
        Whether the contexts are raw records. By default, tables and lists may be.

    Attributes
    ----------
    contexts : ndarray or sparse matrix
        Sparse if it was given so, and objects if it is not all numbers.
    played : ndarray, (n,) or (n, k)
        The position in `arms` of each choice, or -1 for an empty slot.
    slots : ndarray or None
        The slot of each choice, in a log of slates.
    contested : ndarray, (n,)
        Whether the row had more than one arm on offer.
    """

    def __init__(
        self,
        contexts: Any,
        choices: Any,
        rewards: Any,
        propensities: Any = None,
        *,
        arms: int | Iterable[str | int] | None = None,
        available: Any = None,
        slots: Any = None,
        records: bool | None = None,
    ) -> None:
        choices, rewards, propensities, slots = align_rows(
            contexts, choices=choices, rewards=rewards, propensities=propensities, slots=slots
        )
        labelled = (part for part in (contexts, choices, rewards) if hasattr(part, "iloc"))
        self._row_labels = next((part.index.to_series() for part in labelled), None)
        self._contexts = Contexts(contexts, records)
        self.contexts: Any = self._contexts.as_kept()
        self.shared = self._contexts.shared
        shown, labels, earned, chances = read_outcomes(choices, rewards, propensities, len(self))
        shape = shown.shape if shown.shape[1] > 1 else (len(self),)
        self.rewards: Floats = earned.reshape(shape)
        self.propensities: Floats = chances.reshape(shape)

        self.slots: Integers | None = None
        if len(shape) == 2 and slots is not None:
            raise ValueError("slots is for a log with one arm in each row, but choices has slates")
        if len(shape) == 2:
            self.slots = np.broadcast_to(np.arange(shape[1]), shape)
        elif slots is not None:
            self.slots = read_slots(slots, len(self))

        self._restricted = available is not None or self._contexts.ragged
        self.arms, self._offers = self._read_offers(arms, available, labels)
        position = {arm: i for i, arm in enumerate(self.arms)}
        played = np.full(shown.shape, -1)
        played[shown] = np.fromiter(map(position.get, labels, repeat(-1)), np.int64, len(labels))
        check_rows(~shown | (played >= 0), "the choice in row {row} is not one of the arms")
        ordered = np.sort(played)
        check_rows((np.diff(ordered) > 0) | (ordered[:, 1:] < 0), "row {row} shows an arm twice")
        check_rows(self._offers.sizes > 0, "available leaves no arm in row {row}")
        self._columns = self._offers.columns_of(played)
        check_rows(~shown | (self._columns >= 0), "the choice in row {row} is not available")
        self.played: Integers = played.reshape(shape)
        self.contested: Mask = self._offers.sizes > 1

    def _read_offers(
        self, arms: Any, available: Any, choices: list[Any]
    ) -> tuple[tuple[Any, ...], Offers]:
        given, sizes = self._contexts.given, self._contexts.round_sizes
        if self.shared and arms is not None:
            raise ValueError("arms is for the per-arm layout, but contexts has three dimensions")
        n_arms = int(sizes.max()) if self.shared else None
        lists = None if available is None else read_candidates(available, len(self), given, n_arms)
        if arms is None and not self.shared:
            if available is not None and lists is None:
                raise ValueError("available needs arms, to say which arm each column stands for")
            arms = set(map(_as_label, set(choices))).union(*lists or ())
        labels = read_arms(n_arms if self.shared else arms)
        if lists is not None:
            position = {arm: i for i, arm in enumerate(labels)}
            return labels, Offers.of_labels(lists, position, len(self))
        if available is not None:
            return labels, Offers.of_masks(read_masks(available, labels, len(self), given))
        every = [np.arange(size) for size in (sizes if self.shared else [len(labels)])]
        return labels, Offers.of_lists(every, len(self))

    def __len__(self) -> int:
        return int(self._contexts.n_rows)

    def __repr__(self) -> str:
        numbers = self._contexts.numbers
        contexts = "records" if numbers is None else f"{numbers.shape[-1]} features"
        slots = "" if self.slots is None else f", {self.n_slots} slots"
        return f"Log({len(self)} rows, {contexts}, {len(self.arms)} arms{slots})"

    @property
    def n_slots(self) -> int:
        """The length of the longest slate, or 1."""
        return 1 if self.slots is None else int(self.slots.max()) + 1

    @property
    def available(self) -> Mask | None:
        """The offers as an (n, K) mask, which is built when it is asked for."""
        if not self._restricted:
            return None
        return as_masks(self._offers.table(slice(None)), len(self.arms))

    def probabilities(self, policy: Any) -> Floats:
        """The (n, K) chances that `policy`, as it is now, plays each of `arms` in each row.

        For a log of slates they are (n, slots, K).
        """
        chances, arms = self._chances(policy)(slice(0, len(self))), self._offers.table(slice(None))
        table = np.zeros((len(self), self.n_slots, len(self.arms) + 1))  # the last is for padding
        np.put_along_axis(table, arms[:, None], chances, axis=2)
        return table[:, 0, :-1] if self.slots is None else table[..., :-1]

    def _chances(self, policy: Any) -> Callable[[slice], Floats]:
        """Gives rows by slots by the arms on offer, for each slice of the rows in turn."""
        columns, n_slots, offers = self._columns_of(policy), self.n_slots, self.offers(policy)
        if n_slots > 1 and isinstance(policy, Policy) and not hasattr(policy, "rank"):
            raise TypeError(f"a {type(policy).__name__} cannot fill slates")
        ask = partial(policy.probabilities, k=n_slots) if n_slots > 1 else policy.probabilities

        listed = self._lists_for(policy)
        alike = not (listed or self._contexts.ragged or (self._restricted and n_slots > 1))

        def chances(rows: slice) -> Floats:
            places = _places(self._offers.table(rows), columns)
            table, known = np.zeros((len(places), n_slots, places.shape[1])), places >= 0
            answers = [ask(*offer) for offer in islice(offers, len(places))]
            if alike:
                found = np.reshape(answers, (len(places), -1, np.shape(answers[0])[-1]))
                table[:, : found.shape[1]] = np.take_along_axis(found, places[:, None], 2)
                return table * known[:, None]
            for row, answer in enumerate(answers):
                found = np.atleast_2d(answer)
                found = found if listed else found[:, places[row, known[row]]]
                table[row][: len(found), known[row]] = found
            return table

        return chances

    def _lists_for(self, policy: Any) -> bool:
        """Whether it is to be given `Candidates`, because masks would be mostly empty."""
        n_arms = len(getattr(policy, "arms", None) or self.arms)
        return self._restricted and isinstance(policy, Policy) and self._offers.are_few(n_arms)

    def features(self, policy: Any) -> Rows:
        """The contexts as the policy takes them: records, or columns in its own order."""
        return self._contexts.for_policy(policy)

    def offers(self, policy: Any, rows: Integers | None = None) -> Iterator[tuple[Any, ...]]:
        """The arguments of `select` for each of `rows`, which are by default all.

        Features and masks are in the policy's order.
        """
        columns, contexts = self._columns_of(policy), self.features(policy)
        numbers = np.arange(len(self)) if rows is None else rows
        parts = chunks(len(numbers), self._contexts.row_size)
        each = chain.from_iterable(take(contexts, numbers[part]) for part in parts)
        if not self._restricted:
            return zip(each)
        if self._lists_for(policy):
            labels, offers = np.array(self.arms, object), (self._offers[row] for row in numbers)
            lists = (Candidates(labels[arms[columns[arms] >= 0]].tolist()) for arms in offers)
            return zip(each, lists, strict=True)
        n_arms = len(getattr(policy, "arms", None) or self.arms)
        tables = (self._offers.table(numbers[part]) for part in chunks(len(numbers), n_arms))
        masks = chain.from_iterable(as_masks(_places(arms, columns), n_arms) for arms in tables)
        pairs = zip(each, masks, strict=True)
        return ((x, mask[: len(x)]) for x, mask in pairs) if self._contexts.ragged else pairs

    def at_choices(self, table: Any) -> Any:
        """From an (n, K) table, the entry of each arm played."""
        return table[np.arange(len(self)), self.played.T].T

    def by_arm(self, name: str, values: Any) -> Floats:
        """Read an (n, K) table, and put labelled columns in the order of `arms`.

        For a log of slates, it may be (n, slots, K).
        """
        # Not matched, since a new frame's default index may look like that of a shuffled log.
        if align_rows(self._row_labels, **{name: values})[0] is not values:
            raise ValueError(
                f"the index of {name} is in another order than the log's: reorder it with .loc, "
                "or pass an array, which is read by position"
            )
        table, shape = read_by_arm(values, self.arms, name), (len(self), len(self.arms))
        by_slot = len(self), self.n_slots, len(self.arms)
        if self.slots is not None and table.shape not in (shape, by_slot):
            raise ValueError(
                f"{name} must have shape {by_slot}, rows by slots by arms, not {table.shape}"
            )
        if self.slots is None and table.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, rows by arms, not {table.shape}")
        return check_finite(name, table)

    def _columns_of(self, policy: Any) -> Integers:
        """The policy's position of each of `arms`, or -1."""
        arms = getattr(policy, "arms", None if self.shared else self.arms)
        if (arms is None) != self.shared:
            raise ValueError(
                "the policy and the log have different layouts: a per-arm policy needs contexts "
                "of shape (rows, features), and a shared one (rows, arms, features)"
            )
        if arms is None:
            return np.arange(len(self.arms))
        logged = set(self.arms)
        unknown = [arm for arm in arms if arm not in logged]
        if unknown and not self._restricted:  # else they were never on offer
            raise ValueError(
                f"the log says nothing about the policy's arm {unknown[0]!r}: remove it from the "
                "policy or, if the logging policy could have played it, list it in Log(arms=...)"
            )
        position = {arm: i for i, arm in enumerate(arms)}
        return np.array([position.get(arm, -1) for arm in self.arms], np.int64)


def _places(arms: Integers, columns: Integers) -> Integers:
    """A padded table of offers, by the policy's positions."""
    return np.where(arms >= 0, columns[arms], -1)


def _as_label(choice: Any) -> Any:
    """A column of choices may hold its whole numbers as Booleans or floats."""
    whole = isinstance(choice, bool | np.bool_ | float | np.floating) and choice % 1 == 0
    return int(choice) if whole else choice
