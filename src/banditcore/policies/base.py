"""What every policy can do."""

import copy
import json
import math
import os
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from banditcore import _core, _runtime
from banditcore._inputs import columns, parameters
from banditcore._inputs.labels import Label
from banditcore._inputs.numbers import Floats
from banditcore._saving import archive, migrations, state

FORMAT_VERSION = 2

Arms = int | Iterable[Label] | None
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None

_SETTINGS = (  # noqa: SIM905
    "alpha epsilon gamma gamma_scale noise theta_norm delta horizon stage_ratio patience"
).split()


class Options(TypedDict, total=False):
    """Keyword arguments that every policy takes.

    Attributes
    ----------
    fit_intercept : bool, default False
        Append a constant 1 to the features, so each model learns a level of its own.
    intercept_ridge : float, optional
        The intercept's ridge, if it is to differ from `ridge`.
    ties : {"random", "first"}, default "random"
        Whether a tie is broken uniformly or goes to the first arm.
    feature_names : sequence of str, optional
        The columns' names, in order. By default, the first names that the policy is given.
    """

    fit_intercept: bool
    intercept_ridge: float | None
    ties: Literal["random", "first"]
    feature_names: Iterable[str | int] | None


class Decision(NamedTuple):
    """A choice, and the chance that it had."""

    arm: Any
    probability: float


class Policy(_core.Engine):
    """The base of all policies.

    A policy has one of two layouts. Without `arms`, one model is *shared*: a round is a matrix with
    a row for each arm, and a choice is a row's index. With `arms`, there is a model *per arm*: a
    round is one context, and a choice is a label.

    Any number of threads may use one policy. A call that raises has changed nothing.

    Parameters
    ----------
    n_features : int
        At most 8,192.
    arms : int or iterable of labels, optional
        Strings or integers. A number n stands for 0 to n - 1.
    seed : int, SeedSequence or Generator, optional
        For ties and random choices.
    **options
        See `Options`.
    """

    __slots__ = ("_blocks_at_birth", "_parameters", "_ridges")

    _rule: ClassVar[str]
    _classes: ClassVar[dict[str, type["Policy"]]] = {}
    _parameters: dict[str, Any]
    _ridges: tuple[float, float]
    _blocks_at_birth: int

    def __init_subclass__(cls, rule: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if rule:  # the C core has a rule of the same name
            cls._rule = cls.__name__
            cls._classes[cls._rule] = cls

    def __init__(
        self,
        n_features: int,
        arms: Arms,
        seed: Seed,
        own: dict[str, Any],
        ridge: float,
        options: Options,
    ) -> None:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"{type(self).__name__} has no argument {unknown[0]!r}")
        n_features = parameters.whole(n_features, "n_features", high=columns.MAX_FEATURES)
        intercept = parameters.switch(options.get("fit_intercept", False), "fit_intercept")
        ties = parameters.one_of(options.get("ties", "random"), "ties", ("random", "first"))
        intercept_ridge = options.get("intercept_ridge")
        if intercept_ridge is not None:
            intercept_ridge = parameters.ridge(intercept_ridge, "intercept_ridge")
        ridges = ridge, intercept_ridge if intercept and intercept_ridge else ridge
        names = _read_names(options.get("feature_names"), n_features)
        arm_labels = None if arms is None else parameters.arms(arms, n_features + intercept)
        n_blocks = getattr(self, "_blocks_at_birth", 1 if arm_labels is None else len(arm_labels))

        super().__init__(
            self._rule,
            _runtime.backend(),
            n_features,
            arm_labels,
            intercept,
            *ridges,
            self._thresholds(own, n_blocks * (n_features + intercept)),
            parameters.bit_generator(seed),
            ties == "first",
        )
        self._names, self._ridges, self._blocks_at_birth = names, ridges, n_blocks
        self._parameters = {"n_features": n_features}
        self._set(**own, fit_intercept=intercept, intercept_ridge=intercept_ridge, ties=ties)

    @staticmethod
    def _thresholds(own: dict[str, Any], dimension: int) -> list[float]:
        """One for each stage."""
        return []

    def _set(self, **changes: Any) -> None:
        with self._lock:
            self._parameters = self._parameters | changes
            given = {name: self._parameters.get(name) for name in _SETTINGS}
            self._configure({name: math.nan if v is None else v for name, v in given.items()})

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self._parameters.items())
        layout = "shared" if self.arms is None else f"{len(self.arms)} arms"
        return f"<{type(self).__name__}({shown}): {layout}, {self.n_updates} updates>"

    @property
    def n_features(self) -> int:
        """The length of a row."""
        return int(self._parameters["n_features"])

    @property
    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments, but for `arms`, `seed` and `feature_names`."""
        return dict(self._parameters)

    @property
    def feature_names(self) -> tuple[str | int, ...] | None:
        """The columns' names, once the policy has been given any."""
        with self._lock:
            return self._names

    @property
    def backend(self) -> str:
        """The back end that this policy runs on."""
        with self._lock:
            return self._backend()

    @property
    def arms(self) -> tuple[Any, ...] | None:
        """The labels, in the order of masks and per-arm results. None when shared."""
        with self._lock:
            return self._labels()

    @property
    def n_updates(self) -> int:
        """The rows that the policy has been taught, but for skipped ones and those of no weight."""
        with self._lock:
            return int(self._tally()[_core.TALLY_UPDATES])

    @property
    def arm_counts(self) -> NDArray[np.int64]:
        """The rows in each arm's model, or in the one shared model."""
        with self._lock:
            return self._rows(0)

    def select_many(self, Xs: Any, available: Any = None) -> NDArray[Any]:
        """Choose an arm in each of many rounds, as that many calls of `select` would.

        Parameters
        ----------
        Xs : array_like
            Shape (rounds, arms, n_features) or, per arm, (rounds, n_features).
        available : optional
            A mask or a set of labels for all rounds, or one for each.

        Returns
        -------
        ndarray
            int64 for indices and for labels that are all integers, and otherwise objects.
        """
        return self._select_many(Xs, available)

    def decide(self, X: Any, available: Any = None) -> Decision:
        """Make the choice of `select`, and return it with its chance, for logging.

        Both come from the same state of the policy, whatever other threads do.
        """
        return Decision._make(self._decide(X, available, self._draws))

    def probabilities(self, X: Any, available: Any = None) -> Floats:
        """Return the chance that `select` would choose each arm now. Later choices are the same."""
        return self._probabilities(X, available, self._draws)

    @property
    def _draws(self) -> int:
        """For estimating chances, or 0 if they are exact."""
        return 0

    def update_many(
        self,
        X: Any,
        rewards: Any,
        arms: Any = None,
        *,
        weights: Any = None,
        unknown: Literal["raise", "skip"] = "raise",
    ) -> None:
        """Learn from many rewards, as that many calls of `update` would: all of them or none.

        Parameters
        ----------
        X : array_like of shape (rows, n_features)
        rewards : array_like of shape (rows,)
        arms : array_like of shape (rows,)
            The played arms, with a model for each arm.
        weights : array_like of shape (rows,), optional
            Not negative. Staged policies take none.
        unknown : {"raise", "skip"}
            What to do with rows of arms that the policy does not have.
        """
        self._update_many(X, rewards, arms, weights, unknown)

    def add_arm(self, label: Label) -> None:
        """Add an untrained arm, after the others."""
        self._add_arm(label)

    def remove_arm(self, label: Label) -> None:
        """Drop an arm and its model. The others keep their order."""
        self._remove_arm(label)

    def copy_arm(self, source: Label, target: Label) -> None:
        """Replace the model of `target` with a copy of that of `source`, as for a warm start."""
        self._copy_arm(source, target)

    def reset(self) -> None:
        """Forget every row. The arms, the column names and the random state stay."""
        self._reset()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy to exactly this path, for `load`.

        If the process is killed or the disk is full, a file that was there stays whole.
        """
        archive.write(path, *self._snapshot())

    def _snapshot(self) -> tuple[archive.Header, archive.Arrays]:
        with self._lock:
            header = {
                "version": FORMAT_VERSION,
                "policy": self._rule,
                "parameters": self._parameters,
                "arms": self._labels(),
                "blocks_at_birth": self._blocks_at_birth,
                "feature_names": self._names,
                "random_state": self._bit_generator.state,
            }
            return header, state.export_arrays(self)

    def _copy_to(self, backend: str) -> Self:
        with _runtime.use_backend(backend):
            twin: Self = _restore(*self._snapshot(), type(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        header, arrays = self._snapshot()
        extras = getattr(self, "__dict__", None)  # of a user's subclass
        return _unpickle, (type(self), archive.encode(header), arrays), extras

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self._copy_to(self.backend)
        if hasattr(self, "__dict__"):
            vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def _read_names(names: Iterable[str | int] | None, n_features: int) -> columns.Names | None:
    if names is None:
        return None
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise TypeError(f"feature_names must be a list of names, not {names!r:.60}")
    names = columns.as_names(names)
    if len(names) != n_features:
        raise ValueError(f"feature_names has {len(names)} names for {n_features} features")
    return names


def _restore(header: archive.Header, arrays: archive.Arrays, cls: Any = None) -> Any:
    version = parameters.whole(header["version"], "its format version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {FORMAT_VERSION}: upgrade banditcore"
        )
    if version == 1:
        header, arrays = migrations.from_version_1(header, arrays)
    if not isinstance(header["arms"], list | tuple | None):
        raise ValueError("its arms are not a list")
    saved_class: Any = Policy._classes[header["policy"]]
    policy = saved_class.__new__(cls or saved_class)
    policy._blocks_at_birth = parameters.whole(
        header["blocks_at_birth"], "blocks_at_birth", 0, _core.MAX_ARMS
    )
    saved_class.__init__(
        policy,
        **header["parameters"],
        arms=header["arms"],
        feature_names=header["feature_names"],
        seed=0,
    )
    policy._bit_generator.state = header["random_state"]
    if policy._bit_generator.state["state"]["inc"] % 2 == 0:  # such a stream can be all zeros
        raise ValueError("its random state is not one that PCG64 can reach")
    state.import_arrays(policy, arrays, min(policy._ridges))
    return policy


def _unpickle(cls: type[Policy], header: bytes, arrays: archive.Arrays) -> Any:
    return _restore(json.loads(header), arrays, cls)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a policy that `save` wrote. No code in the file is run.

    Raises
    ------
    ValueError
        If the file is truncated, altered, of a newer format or past a limit of size.
    """
    with open(path, "rb") as file:
        try:
            return _restore(*archive.read(file))
        except MemoryError:
            raise
        except Exception as error:  # zipfile, json and NumPy each have their own ways to refuse
            reason = error if isinstance(error, ValueError) else f"it is malformed ({error!r})"
            raise ValueError(f"cannot load {os.fspath(path)}: {reason}") from error
