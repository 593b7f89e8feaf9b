"""An encoder's state, as a part of a saved policy's header and arrays."""

from typing import Any

import numpy as np

from banditcore._core import MAX_MAGNITUDE
from banditcore._core.layout import DTYPES, MAX_RAMPS, NONE, VOTES, WAVES, Layout
from banditcore._core.table import BARE, ENTRY, MAX_FIELDS, MAX_VALUES, NOTHING
from banditcore._inputs.labels import Label
from banditcore._inputs.records import Name
from banditcore._saving.archive import Arrays, Header
from banditcore.features.draft import Group, Structs, numbers_in
from banditcore.features.encoder import WARM_UP, Encoder
from banditcore.features.warm_up import WarmUp

PREFIX = "records/"

_LESSON = np.dtype([("row", "i8"), ("arm", "i8"), ("reward", "f8"), ("weight", "f8")])
_SIZE = np.dtype([("size", "i8")])

Ranges = dict[str, tuple[float, float]]

_KEY, _COUNT, _SWITCH = (-(2**63), 2**63), (0, 2**60), (0, 1)
_NUMBER, _FACTOR = (-2 * MAX_MAGNITUDE, 2 * MAX_MAGNITUDE), (0, MAX_MAGNITUDE**3)
_WEIGHT = (-1e6, 1e6)


def export_state(encoder: Encoder, arms: tuple[Label, ...] | None) -> tuple[Header, Arrays]:
    """Each member of each struct becomes an array of its own, under its name."""
    header: Header = {"fields": encoder.layout.names, "warm_up_fields": None}
    parts = {name: encoder.layout.arrays[name] for name in DTYPES}
    if (kept := encoder.kept) is not None:
        position = {label: i for i, label in enumerate([None] if arms is None else arms)}
        lessons = [(row, position[arm], y, w) for row, arm, y, w in kept.lessons]
        header["warm_up_fields"] = [kept.names[key] for key in sorted(kept.names)]
        parts["entries"] = np.concatenate([np.zeros(0, ENTRY), *kept.rows])
        parts["rows"] = np.array([(len(row),) for row in kept.rows], _SIZE)
        parts["lessons"] = np.array(lessons, _LESSON)
    return header, {
        f"{PREFIX}{name}/{member}": array[member].astype(f"{array[member].dtype.kind}8", order="C")
        for name, array in parts.items()
        for member in array.dtype.names or ()
    }


def import_state(
    encoder: Encoder, header: Header, arrays: Arrays, arms: tuple[Label, ...] | None
) -> None:
    """Fill a new encoder, trusting nothing. Its arrays are taken out of `arrays`."""
    names = _read_names(encoder, header["fields"])
    encoder.layout = _import_layout(arrays, names, encoder.max_features)
    encoder.kept = None
    if header["warm_up_fields"] is not None:
        encoder.kept = _import_warm_up(arrays, _read_names(encoder, header["warm_up_fields"]), arms)
    plan = encoder.layout.arrays["header"][0]
    if encoder.kept is None:
        _require(plan["next_plan"] == 0, "header")
    else:
        _require(len(encoder.kept.rows) == plan["rows"] < plan["next_plan"] <= WARM_UP, "header")
        _require(names.keys() <= encoder.kept.names.keys(), "fields")


def _require(condition: Any, name: str) -> None:
    if not np.all(condition):
        raise ValueError(f"{PREFIX}{name} has values that no policy can hold")


def _read_names(encoder: Encoder, names: Any) -> dict[int, Name]:
    _require(isinstance(names, list | tuple) and {*map(type, names)} <= {str, int}, "fields")
    table = encoder.new_table()
    by_key = {table.name(name).key: name for name in names}
    _require(len(by_key) == len(names), "fields")
    return by_key


def _take(
    arrays: Arrays, name: str, dtype: np.dtype[Any], ranges: Ranges, ndim: int = 1
) -> Structs:
    assert dtype.names is not None
    members = {member: arrays.pop(f"{PREFIX}{name}/{member}") for member in dtype.names}
    shape = members[dtype.names[0]].shape[:ndim]
    _require(len(shape) == ndim, name)
    structs = np.zeros(shape, dtype)
    for member, array in members.items():
        (low, high), wanted = ranges[member], structs[member]
        _require(array.shape == wanted.shape and array.dtype.kind == wanted.dtype.kind, name)
        _require((low <= array) & (array <= high), f"{name}/{member}")
        structs[member] = array
    return structs


def _import_layout(arrays: Arrays, names: dict[int, Name], budget: int) -> Layout:
    parts: dict[str, Structs] = {}

    def take(name: str, ndim: int = 1, /, **ranges: tuple[float, float]) -> Structs:
        parts[name] = _take(arrays, name, DTYPES[name], ranges, ndim)
        return parts[name]

    field = (0, len(names) - 1)
    width = len(take("columns", group=(0, max(Group)), field=(NONE, len(names) - 1)))
    column, span = (NONE, width - 1), (0, width)
    votes = take("votes", 2, key=_KEY, count=_COUNT)
    header = take(
        "header", rows=_COUNT, grows=_SWITCH, next_plan=_COUNT, n_planned=(0, len(names)),
        waves=span, n_waves=(0, WAVES), late_waves=span, n_late_waves=(0, WAVES),
        hashed=span, n_hashed=span, level_gain=_WEIGHT, ramp_gain=_WEIGHT, wave_gain=_WEIGHT,
    )  # fmt: skip
    fields = take(
        "fields", key=_KEY, kind=(0, BARE), length=(0, MAX_VALUES), slot=(0, MAX_VALUES),
        ballot=(0, len(votes) - 1), missing=column, needs_missing=_SWITCH, takes_levels=_SWITCH,
        n_levels=_COUNT, count=_COUNT, since=_COUNT,
    )  # fmt: skip
    slots = take(
        "slots", field=field, need=(1, 2**40), varies=_SWITCH, n_pending=(0, 2**40), credit=_COUNT,
        pending=_NUMBER,
    )  # fmt: skip
    scales = take(
        "scales", slot=(0, len(slots) - 1), flag=column, linear=column, ramps=column,
        n_ramps=(0, MAX_RAMPS), late=_SWITCH, low=_NUMBER, high=_NUMBER, center=_NUMBER,
        unit=_FACTOR, gain=_WEIGHT, wave=_WEIGHT, knots=_NUMBER, slopes=_FACTOR, means=(0, 1),
    )  # fmt: skip
    take(
        "levels", key=_KEY, field=field, column=column, late=_SWITCH, count=_COUNT, last=_COUNT,
        wave=_WEIGHT,
    )  # fmt: skip

    _require(width <= budget and len(header) == 1, "header")
    _require(len(votes) and votes.shape[1] == VOTES, "votes")
    for block in ("waves", "late_waves", "hashed"):
        _require(header[block] + header[f"n_{block}"] <= width, "header")
    lengths = numbers_in(fields)
    _require(len(fields) <= MAX_FIELDS and fields["key"].tolist() == list(names), "fields")
    _require(fields["slot"] == np.cumsum(lengths) - lengths, "fields")
    _require(np.array_equal(slots["field"], np.repeat(np.arange(len(fields)), lengths)), "slots")
    _require((scales["ramps"] == NONE) | (scales["ramps"] + scales["n_ramps"] <= width), "scales")
    return Layout(parts, names.values())


def _import_warm_up(
    arrays: Arrays, names: dict[int, Name], arms: tuple[Label, ...] | None
) -> WarmUp:
    labels = (None,) if arms is None else arms
    sizes = _take(arrays, "rows", _SIZE, {"size": (0, MAX_VALUES)})["size"]
    limit = (-MAX_MAGNITUDE, MAX_MAGNITUDE)
    ranges: Ranges = {
        "field": _KEY,
        "level": _KEY,
        "number": limit,
        "element": (NOTHING, MAX_VALUES),
        "length": (0, MAX_VALUES),
        "kind": (0, BARE),
        "first": _SWITCH,
    }
    entries = _take(arrays, "entries", ENTRY, ranges)
    _require(len(entries) == sizes.sum() and set(entries["field"].tolist()) <= names.keys(), "rows")
    _require(entries["element"] < numbers_in(entries), "entries")
    ranges = {
        "row": (0, len(sizes) - 1),
        "arm": (0, len(labels) - 1),
        "reward": limit,
        "weight": (0, MAX_MAGNITUDE),
    }
    lessons = _take(arrays, "lessons", _LESSON, ranges).tolist()
    return WarmUp(
        np.split(entries, np.cumsum(sizes))[:-1],
        names,
        [(row, labels[arm], reward, weight) for row, arm, reward, weight in lessons],
    )
