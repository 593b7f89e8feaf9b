"""The features of arms: from records to the vectors that their prior is linear in."""

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple, Self

import numpy as np

from banditcore._core.table import BARE
from banditcore._inputs.frames import is_pandas
from banditcore._inputs.labels import Label, as_labels
from banditcore._inputs.numbers import Floats
from banditcore._inputs.records import Batch, fields_of
from banditcore._saving.archive import Arrays, Header
from banditcore.features import state
from banditcore.features.draft import Group
from banditcore.features.encoder import Encoder
from banditcore.features.shards import same_columns

MAX_ARM_FEATURES = 256  # BC_MAX_ARM_FEATURES

# The hints about records that apply to arms too.
HINTS: Final = ("categorical", "ignore", "curved")

_LARGEST = 1e9  # far past what an encoder gives
_PREFIX = "arm_"


def read_items(items: Any, source: str) -> tuple[list[Label], Any]:
    """The labels, and their records as a batch."""
    if isinstance(items, Mapping):
        return as_labels(list(items)), list(items.values())
    if is_pandas(items):
        return as_labels(items.index), items if items.ndim == 2 else items.to_list()
    raise TypeError(
        f"{source} must be a dict from each label to its record or vector, or a pandas frame "
        f"that is indexed by label, not {items!r:.60}"
    )


class ArmEncoder:
    """An encoder whose columns the first arms have fixed. It never changes."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        groups = encoder.layout.arrays["columns"]["group"]
        # Hashed columns are for new fields and levels, which a bare vector cannot have.
        is_bare = np.any(encoder.layout.arrays["fields"]["kind"] == BARE)
        self._kept = np.flatnonzero((groups != Group.HASHED) | ~is_bare)
        self.groups = groups[self._kept].astype(np.uint8)
        if not np.any(groups != Group.HASHED):
            raise ValueError(
                "arm_features has no field that tells its arms apart. The first arms fix which "
                "features count, so give a varied catalogue, and remove any that are not on offer"
            )

    def encode(self, records: Any, source: str) -> Floats:
        batch, first = Batch(records, source), 0
        features = np.empty((len(batch), len(self._kept)))
        for table in self._encoder.tables(batch):
            vectors = self._encoder.layout.encode(table)
            features[first : first + table.n_rows] = vectors[:, self._kept]
            first += table.n_rows
        return features

    def agrees_with(self, other: Self) -> bool:
        own, theirs = self._encoder, other._encoder
        return own.parameters == theirs.parameters and same_columns(own.layout, theirs.layout)

    def export(self, features: Floats) -> tuple[Header, Arrays]:
        """With the arms' encoded features."""
        header, arrays = state.export_state(self._encoder, None)
        header |= {name: self._encoder.parameters[name] for name in HINTS}
        return header, {_PREFIX + key: a for key, a in (arrays | {"features": features}).items()}


def _new_encoder(hints: Mapping[str, Any], sample: Any = None) -> Encoder:
    shared = {name: hints[name] for name in HINTS if name in hints}
    return Encoder(**shared, max_features=MAX_ARM_FEATURES, sample=sample)


class Catalogue(NamedTuple):
    """What a policy with arm features is built from."""

    labels: Sequence[Label]
    encoder: ArmEncoder
    features: Floats


def read_catalogue(items: Any, hints: Mapping[str, Any]) -> Catalogue:
    labels, records = read_items(items, "arm_features")
    if not labels:
        raise ValueError("arm_features is empty, but the first arms fix which features count")
    if isinstance(records, list) and fields_of(records[0], "arm_features, row 0")[0] is None:
        hints = {**hints, "curved": False}  # a model is linear in a vector, as with n_features
    encoder = ArmEncoder(_new_encoder(hints, records))
    return Catalogue(labels, encoder, encoder.encode(records, "arm_features"))


def import_catalogue(header: Header, arrays: Arrays, labels: Sequence[Label]) -> Catalogue:
    """Trusts nothing. Its arrays are taken out of `arrays`."""
    keys = [key for key in arrays if key.startswith(_PREFIX)]
    own = {key.removeprefix(_PREFIX): arrays.pop(key) for key in keys}
    features, fixed = own.pop("features"), _new_encoder(header)
    state.import_state(fixed, header, own, None)
    encoder = ArmEncoder(fixed)
    well_formed = features.shape == (len(labels), len(encoder.groups)) and features.dtype == float
    if own or not (fixed.is_fixed and well_formed and np.all(np.abs(features) <= _LARGEST)):
        raise ValueError("its arm features have values that no policy can hold")
    return Catalogue(labels, encoder, np.ascontiguousarray(features))
