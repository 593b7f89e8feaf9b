"""Availability, given as Boolean masks or as collections of labels."""

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._inputs.columns import Names, are_default, as_names, fields_of, names_of, positions
from banditcore._inputs.faults import unknown_arm, wrong_shape
from banditcore._inputs.frames import columns_of, has_containers, is_dict, is_pandas, unwrap
from banditcore._inputs.indexes import align_columns, in_order_of, index_of
from banditcore._inputs.labels import as_existing_label, as_label, as_list
from banditcore._inputs.numbers import is_missing, stack
from banditcore._inputs.sparse import is_sparse

Mask = NDArray[np.bool_]


class Candidates:
    """The arms on offer, by label, for `available`. Integers here are never taken for a mask.

    Parameters
    ----------
    labels : collection
        Labels in any order or, in the shared layout, the numbers of rows. An int64 array is the
        fastest. For a batch, it may also be a table or a column with the labels of each round.
    """

    __slots__ = ("labels",)

    def __init__(self, labels: Any) -> None:
        self.labels = labels

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Candidates({self.labels!r})"


@dataclass
class _Booleans:
    """A mask before it is matched to the arms, which are along its last axis."""

    values: Mask
    names: Names | None
    from_dict: bool  # whose keys are always labels, even if they are 0, 1, 2...


# What `available` says of a round: a mask, or the labels of the arms on offer.
_Offer = _Booleans | tuple[Any, ...] | Candidates
Offers = _Offer | list[_Offer]


def _as_booleans(data: Any) -> Mask:
    if type(data) is np.ndarray and data.dtype == np.bool_:
        return data
    if columns := fields_of(data, "available") or columns_of(data):
        parts = [unwrap(part) for _, part in columns]
        items = np.moveaxis(stack(parts, "available", None), 0, -1)
    elif is_sparse(data):
        items = data.toarray()
    else:
        items = data if isinstance(data, np.ma.MaskedArray) else stack(data, "available")
    if items.dtype == np.bool_ and not np.ma.is_masked(items):
        return np.asarray(items)
    for index in np.ndindex(items.shape):
        if is_missing(items[index]):
            raise ValueError(f"available has a missing value, at {index}")
        if not isinstance(items[index], bool | np.bool_):
            raise TypeError(
                "available must be a Boolean mask, a set of labels or a list of text labels, "
                f"not {data!r:.60}; for integer labels, pass banditcore.Candidates(labels)"
            )
    return np.asarray(items, np.bool_)


def _is_text(data: Any) -> bool:
    """Whether it is a list of labels. One of integers alone could be a mask of zeros and ones."""
    if isinstance(data, list | tuple):
        return not data or any(issubclass(kind, str) for kind in set(map(type, data)))
    is_column = getattr(data, "ndim", None) == 1 and data.dtype.kind in "OUT"
    return is_column and _is_text(list(data))


def _holds_rounds(data: Any) -> bool:
    return has_containers(data) if isinstance(data, list | tuple) else getattr(data, "ndim", 0) == 2


def labels_of(candidates: Candidates, shared: bool = False) -> Any:
    """Those of one round: an int64 vector if they plainly are one, and always when `shared`."""
    data = unwrap(candidates.labels)
    if type(data) is np.ndarray and data.dtype.kind == "i" and data.ndim == 1:
        return np.ascontiguousarray(data, np.int64)
    is_list = isinstance(data, Collection) and not isinstance(data, str | bytes)
    if not is_list or is_dict(data) or _holds_rounds(data) or getattr(data, "ndim", 1) != 1:
        raise TypeError(f"available: a round's candidates must be a list, not {data!r:.60}")
    labels = list(data) if isinstance(data, Set | tuple | range) else as_list(data)
    if not shared:
        return labels
    numbers = [as_existing_label(label, "available") for label in labels]
    if strays := [n for n in numbers if isinstance(n, str) or abs(n) >= 2**63]:
        raise unknown_arm("available", strays[0], "the number of a row of X")
    return np.array(numbers, np.int64)


def _check_unnumbered(index: Any) -> None:
    if index is not None and index.dtype.kind in "iuf" and not are_default(tuple(index)):
        raise TypeError(
            "available could hold the numbers of rows of X or labels from its index: "
            "pass a Boolean mask, or X as an array"
        )


def _row_numbers(candidates: Candidates, n_arms: int) -> NDArray[np.int64]:
    rows: NDArray[np.int64] = labels_of(candidates, shared=True)
    for row in rows[(rows < 0) | (rows >= n_arms)][:1]:
        raise unknown_arm("available", int(row), "the number of a row of X")
    return rows


def _read(available: Any) -> _Offer:
    if isinstance(available, Candidates):
        return available
    data = unwrap(available)
    if isinstance(data, Set) or _is_text(data):
        return tuple(data)
    if not is_dict(data):
        return _Booleans(_as_booleans(data), names_of(data), from_dict=False)
    keys = (as_label(key, "available") if isinstance(key, str) else key for key in data)
    return _Booleans(_as_booleans(data), as_names(keys), from_dict=True)


def read_offers(available: Any, n_rounds: int | None, X: Any) -> Offers:
    """One offer, or a list with one for each round.

    Here and below, `n_rounds` is None for a single round, and `X` is the rounds as they were given.
    """
    index = None if n_rounds is None else index_of(X)
    if isinstance(available, Candidates):
        if n_rounds is None or not _holds_rounds(unwrap(available.labels)):
            return available
        table = unwrap(in_order_of(index, available.labels, "available"))
        return list(
            map(Candidates, table if isinstance(table, list | tuple) else np.asarray(table))
        )
    data = unwrap(available)
    if isinstance(data, list | tuple) and has_containers(data):
        return [_read(item) for item in unwrap(in_order_of(index, available, "available"))]
    if isinstance(data, np.ndarray) and data.ndim == 2 and len(data) and _is_text(data[0]):
        return [tuple(row) for row in data]
    if is_dict(data):
        data = align_columns(data, "available", index)
    elif is_pandas(data) and data.ndim == 2:
        data = in_order_of(index, data, "available")
    offer = _read(data)
    if isinstance(offer, tuple) and len(set(offer)) < len(offer) == n_rounds:
        raise ValueError(
            "available repeats a label, and could be one list for all rounds or a label for each: "
            "pass one set, or a set for each round"
        )
    return offer


def in_order_of_arms(
    table: NDArray[Any], names: Names | None, labels: Names, name: str, *, by_label: bool = False
) -> NDArray[Any]:
    """Reorder the last axis. Unless `by_label`, columns with default names go by position."""
    if not names or names == labels:
        return table
    # Polars and CSV files can only name a column with text.
    if order := positions(names, labels) or positions(names, tuple(map(str, labels))):
        return table.take(order, axis=-1)
    if len(set(labels)) < len(labels) and set(labels) <= set(names):
        raise ValueError(f"{name} cannot be matched to the arms, because a label is repeated")
    if are_default(names) and not by_label:
        return table
    raise ValueError(
        f"{name} is labelled {names!r:.200}, which are not the arms {labels!r:.200}; "
        "an array would be read by position"
    )


def _match_arms(offer: _Offer, labels: Names, position_of: Callable[[Any], int]) -> Mask:
    if not isinstance(offer, _Booleans):
        mask = np.zeros(len(labels), np.bool_)
        for label in offer if isinstance(offer, tuple) else labels_of(offer):
            mask[position_of(label)] = True
        return mask
    return in_order_of_arms(
        offer.values, offer.names, labels, "available", by_label=offer.from_dict
    )


def _match_rows(offer: _Offer, index: Any, n_arms: int) -> Mask:
    """In the shared layout, the arms are the rows, and their labels the round's index, if any."""
    if isinstance(offer, Candidates):
        _check_unnumbered(index)
        return np.isin(np.arange(n_arms), _row_numbers(offer, n_arms))
    if isinstance(offer, tuple):
        # A choice is a row's number, so an integer here could be that as well as a label.
        if index is None or not all(isinstance(label, str) for label in offer):
            raise TypeError(
                "available must be a Boolean mask: shared arms can be listed only by the text "
                "in a frame's index, or as banditcore.Candidates(row_numbers)"
            )
        if absent := set(offer).difference(index):
            raise unknown_arm("available", str(min(absent)), "in the index of X")
        return np.asarray(index.isin(offer))
    if not offer.names:
        return offer.values
    if index is None and not (offer.from_dict or are_default(offer.names)):
        raise ValueError(
            f"available is labelled {offer.names!r:.200}, but X has no index to match that to; "
            "an array would be read by position"
        )
    rows = tuple(range(n_arms)) if index is None else as_names(index.tolist())
    return in_order_of_arms(offer.values, offer.names, rows, "available", by_label=offer.from_dict)


def arm_indexes(rounds: Any) -> list[Any]:
    """The index of each of a batch of shared rounds, or else one that serves for all."""
    rounds = unwrap(rounds)
    if is_dict(rounds):  # a table of rounds by arms for each feature
        return [next((part.columns for part in rounds.values() if is_pandas(part)), None)]
    indexes = [index_of(each) for each in rounds] if isinstance(rounds, list | tuple) else []
    return indexes if any(index is not None for index in indexes) else [None]


def _shared_mask(offers: Offers, indexes: list[Any], n_arms: int) -> Mask:
    if not isinstance(offers, list):
        if len(indexes) == 1:
            return _match_rows(offers, indexes[0], n_arms)
        if isinstance(offers, _Booleans) and offers.values.ndim == 2:
            offers = [replace(offers, values=row) for row in offers.values]
        else:
            offers = [offers] * len(indexes)
    if len(indexes) != len(offers):  # if there are several, the mask's shape will be refused
        indexes = indexes[:1] * len(offers)
    pairs = zip(offers, indexes, strict=True)
    return stack([_match_rows(offer, index, n_arms) for offer, index in pairs], "available")


def as_lists(offers: Offers, n_rounds: int | None, n_rows: int | None, X: Any) -> list[Any] | None:
    """The labels for all rounds, or those for each. None unless every offer lists its arms.

    In the shared layout, a round has `n_rows`, and the lists are arrays of their numbers.
    """
    each: list[Any] = offers if isinstance(offers, list) else [offers]
    kinds = (Candidates, tuple) if n_rows is None else Candidates
    if not all(isinstance(offer, kinds) for offer in each):
        return None
    if isinstance(offers, list) and len(offers) != (n_rounds or 1):
        raise ValueError(f"available has the shape of {len(offers)} rounds, not {n_rounds or 1}")
    if n_rows is None:
        return [offer if isinstance(offer, tuple) else labels_of(offer) for offer in each]
    for index in [index_of(X)] if n_rounds is None else arm_indexes(X):
        _check_unnumbered(index)
    return [_row_numbers(offer, n_rows) for offer in each]


def as_mask(
    offers: Offers,
    n_rounds: int | None,
    n_arms: int,
    labels: Names | None,
    position_of: Callable[[Any], int],
    X: Any = None,
) -> Mask:
    """One mask for all rounds, or one for each. `labels` is None in the shared layout."""
    single = n_rounds is None
    if labels is None:
        mask = _shared_mask(offers, [index_of(X)] if single else arm_indexes(X), n_arms)
    elif isinstance(offers, list):
        mask = stack([_match_arms(offer, labels, position_of) for offer in offers], "available")
    else:
        mask = _match_arms(offers, labels, position_of)
    if single and mask.shape == (1, n_arms):
        mask = mask[0]
    shapes = [(n_arms,)] if single else [(n_arms,), (n_rounds, n_arms)]
    if mask.shape not in shapes:
        raise wrong_shape("available", " or ".join(map(str, shapes)), mask.shape)
    return np.ascontiguousarray(mask)
