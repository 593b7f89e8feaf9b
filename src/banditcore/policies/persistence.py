"""From a policy to a header and arrays, and back: for files, pickles and copies."""

import os
from typing import TYPE_CHECKING, Any

from banditcore import _checks, _runtime
from banditcore._saving import archive, files, migrations, state
from banditcore.features import state as encoder_state
from banditcore.features.arms import import_catalogue
from banditcore.policies.options import Seed, read_names
from banditcore.policies.staged import read_thresholds

if TYPE_CHECKING:
    from banditcore.policies.base import Policy

FORMAT_VERSION = 2

# The classes that a saved policy can name.
CLASSES: dict[str, type[Policy]] = {}


def snapshot(policy: Policy) -> tuple[archive.Header, archive.Arrays]:
    with policy._committed:
        given_names, names = policy._names()
        random_state, seeded = policy._random_state()
        header = {
            "version": FORMAT_VERSION,
            "policy": policy._rule,
            "parameters": policy._parameters,
            "arms": policy._labels(),
            "thresholds": policy._stage_thresholds(),
            "feature_names": names,
            "given_names": given_names,
            "random_state": random_state,
            "seeded": seeded,
        }
        arrays = state.export_arrays(policy)
        if (encoder := policy._encoder()) is not None:
            header["records"], encoder_arrays = encoder_state.export_state(
                encoder, policy._labels()
            )
            arrays |= encoder_arrays
        if policy._arm_encoder is not None:
            header["arm_records"], arm_arrays = policy._arm_encoder.export(policy._arm_features())
            arrays |= arm_arrays
        return header, arrays


def restore(header: archive.Header, arrays: archive.Arrays, cls: Any = None) -> Any:
    """Trusts nothing in either. `cls` may be a subclass of the class that the header names."""
    version = _checks.whole(header["version"], "its format version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {FORMAT_VERSION}: upgrade banditcore"
        )
    if version == 1:
        header, arrays = migrations.from_version_1(header, arrays)
    if not isinstance(header["arms"], list | tuple | None):
        raise ValueError("its arms are not a list")
    # GuardedLinUCB's state grows with the square of this, so a false one must not reach __init__.
    n_features, precision = header["parameters"]["n_features"], arrays.get("state/precision")
    if n_features is not None and precision is not None and precision.size - 1 != n_features:
        raise ValueError("its n_features is not that of its state")

    saved_class: Any = CLASSES[header["policy"]]
    policy = saved_class.__new__(cls or saved_class)
    policy._saved_thresholds = read_thresholds(header["thresholds"], saved_class)
    arrays = dict(arrays)
    arms: dict[str, Any] = {"arms": header["arms"]}
    if "arm_records" in header:
        labels = header["arms"] or ()
        arms = {"arm_features": import_catalogue(header["arm_records"], arrays, labels)}
    saved_class.__init__(policy, **header["parameters"], **arms, seed=None)
    if (encoder := policy._encoder()) is None:
        policy._set_names(
            read_names(header["given_names"], policy.n_features),
            read_names(header["feature_names"], policy.n_features),
        )
    else:
        encoder_state.import_state(encoder, header["records"], arrays, policy.arms)
        policy._set_encoder(encoder)
    if _checks.switch(header["seeded"], "seeded"):
        policy._set_random_state(header["random_state"], seeded=True)
        if policy._random_state()[0]["state"]["inc"] % 2 == 0:  # such a stream can be all zeros
            raise ValueError("its random state is not one that PCG64 can reach")
    state.import_arrays(policy, arrays, migrated=version < FORMAT_VERSION)
    return policy


def copy_to(policy: Policy, backend: str) -> Any:
    with _runtime.use_backend(backend):
        return restore(*snapshot(policy), type(policy))


def load(path: files.PathOrFile, *, seed: Seed = None) -> Any:
    """Read a policy that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : path or binary file object
        A file object is read from where it stands to its end, and is left open.
    seed : int, SeedSequence or Generator, optional
        Replaces the random state. Without it, a policy that had a seed resumes its stream, and one
        that had none takes fresh entropy.

    Raises
    ------
    ValueError
        If the file is truncated, altered, of a newer format or past a limit of size.
    """
    policy, _ = load_with_header(path)
    if seed is not None:
        policy.reseed(seed)
    return policy


def load_with_header(path: files.PathOrFile) -> tuple[Any, archive.Header]:
    with files.reading(path) as source:
        try:
            header, arrays = archive.read(source)
            return restore(header, arrays), header
        except MemoryError:
            raise
        except Exception as error:  # zipfile, json and NumPy each have their own ways to refuse
            reason = error if isinstance(error, ValueError) else f"it is malformed ({error!r})"
            name = os.fspath(path) if isinstance(path, os.PathLike) else path
            raise ValueError(f"cannot load {name}: {reason}") from error
