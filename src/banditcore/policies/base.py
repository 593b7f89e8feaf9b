"""What every policy can do."""

import copy
import json
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from banditcore import _checks, _core, _runtime
from banditcore._inputs import columns
from banditcore._inputs.labels import Label, as_labels
from banditcore._inputs.numbers import Floats
from banditcore._saving import archive, files
from banditcore.features.arms import Catalogue
from banditcore.policies import persistence
from banditcore.policies.options import Arms, Options, Seed, read_encoder, read_names, read_options
from banditcore.policies.summary import Summary, summarise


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
    n_features : int, optional
        With it, a row is a vector of that many numbers, at most 8,192, and the model is linear in
        them. Without it, a row is a raw record, such as a dict, which the policy encodes itself.
    arms : int or iterable of labels, optional
        Strings or integers. A number n stands for 0 to n - 1.
    seed : int, SeedSequence or Generator, optional
        For ties and random choices. A policy with a seed resumes its stream when it is loaded,
        unpickled, copied or forked. One without takes fresh entropy then.
    **options
        See `Options`.
    """

    __slots__ = ("_parameters", "_ridges", "_saved_thresholds")

    _rule: ClassVar[str]
    _parameters: dict[str, Any]
    _ridges: tuple[float, float]
    _saved_thresholds: list[float]  # set before __init__, when the policy is loaded

    def __init_subclass__(cls, rule: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if rule:  # the C core has a rule of the same name
            cls._rule = cls.__name__
            persistence.CLASSES[cls._rule] = cls

    def __init__(
        self,
        n_features: int | None,
        arms: Arms,
        seed: Seed,
        own: dict[str, Any],
        ridge: float,
        options: Options,
        catalogue: Catalogue | None = None,
    ) -> None:
        if isinstance(n_features, list | tuple | set):
            raise TypeError(f"n_features must be an integer: did you mean arms={n_features!r:.60}?")
        common = read_options(options, type(self).__name__, arms is not None or n_features is None)
        encoder = read_encoder(options, n_features)
        if encoder is None:
            width = most = n_features = _checks.whole(
                n_features, "n_features", high=columns.MAX_FEATURES
            )
        else:
            width, most = encoder.n_columns, encoder.max_features
        intercept = common["fit_intercept"]
        ridges = ridge, (intercept and common["intercept_ridge"]) or ridge
        dim = most + intercept
        arm_labels = None if arms is None else _checks.arms(arms, dim, catalogue is not None)
        thresholds = getattr(self, "_saved_thresholds", None)
        if thresholds is None:
            n_blocks = 1 if arm_labels is None else len(arm_labels)
            thresholds = self._thresholds(own, n_blocks * dim)

        super().__init__(
            self._rule,
            _runtime.backend(),
            width,
            arm_labels,
            read_names(options.get("feature_names"), width),
            intercept,
            *ridges,
            thresholds,
            _checks.bit_generator(seed),
            seed is not None,
            common["ties"] == "first",
            encoder,
            catalogue,
        )
        self._ridges = ridges
        self._parameters = {"n_features": n_features} | (encoder.parameters if encoder else {})
        self._set(**own, **common)

    def _thresholds(self, own: dict[str, Any], dimension: int) -> list[float]:
        """One for each stage."""
        return []

    def _set(self, **changes: Any) -> None:
        with self._lock:
            self._parameters = self._parameters | changes
            self._configure(self._parameters)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self._parameters.items())
        layout = "shared" if self.arms is None else f"{len(self.arms)} arms"
        return f"<{type(self).__name__}({shown}): {layout}, {self.n_updates} updates>"

    @property
    def n_features(self) -> int | None:
        """The length of a row, or None if the policy reads records."""
        n_features: int | None = self._parameters["n_features"]
        return n_features

    @property
    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments, but for `seed`, `sample`, `feature_names` and the arms."""
        return copy.deepcopy(self._parameters)

    @property
    def explore(self) -> float:
        """The share of choices that go to a uniform available arm. It can be set."""
        return float(self._parameters["explore"])

    @explore.setter
    def explore(self, value: float) -> None:
        self._set(explore=_checks.real(value, "explore", 0, 1))

    @property
    def feature_names(self) -> tuple[str | int, ...] | None:
        """The columns' names, once the policy has been given any or has learnt them."""
        with self._committed:
            encoder = self._encoder()
            return self._names()[1] if encoder is None else encoder.field_names

    @property
    def backend(self) -> str:
        """The back end that this policy runs on."""
        with self._committed:
            return self._backend()

    @property
    def arms(self) -> tuple[Any, ...] | None:
        """The labels, in the order of masks and per-arm results. None when shared."""
        with self._committed:
            return self._labels()

    @property
    def n_updates(self) -> int:
        """The rows that the policy has been taught, but for skipped ones and those of no weight."""
        with self._committed:
            return int(self._read("updates")[0])

    @property
    def arm_counts(self) -> NDArray[np.int64]:
        """The rows in each arm's model, or in the one shared model."""
        with self._committed:
            return self._rows(0)

    def summary(self) -> Summary:
        """Return what the policy has read and learnt, by the names of its fields and arms."""
        return summarise(self)

    def select_many(self, Xs: Any, available: Any = None) -> NDArray[Any]:
        """Choose an arm in each of many rounds, as that many calls of `select` would.

        Parameters
        ----------
        Xs : table, list or array_like
            Per arm, a record or a vector for each round. Shared, a list or a matrix of them.
        available : optional
            A mask or a collection of labels for all rounds, or one for each.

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
        return Decision._make(self._decide(X, available, None, self._draws))

    def probabilities(self, X: Any, available: Any = None) -> Floats:
        """Return the chance that `select` would choose each arm now. Later choices are the same.

        With `Candidates`, there is a chance for each of those, in their order.
        """
        chances: Floats = self._probabilities(X, available, 1, self._draws)[0]
        return chances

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
        X : table, list of records, or array_like of shape (rows, n_features)
        rewards : array_like of shape (rows,)
        arms : array_like of shape (rows,)
            The played arms, with a model for each arm.
        weights : array_like of shape (rows,), optional
            Not negative. `SupLinUCB` takes none.
        unknown : {"raise", "skip"}
            What to do with rows of arms that the policy does not have.
        """
        self._update_many(X, rewards, arms, weights, unknown)

    def add_arm(self, label: Label) -> None:
        """Add an untrained arm, after the others."""
        self._add_arms([label], "label")

    def add_arms(self, labels: Iterable[Label]) -> None:
        """Add untrained arms, in order: all of them or none."""
        self._add_arms(as_labels(labels), "labels")

    def remove_arm(self, label: Label) -> None:
        """Drop an arm and its model. The others keep their order."""
        self._remove_arms([label], "label")

    def remove_arms(self, labels: Iterable[Label]) -> None:
        """Drop arms and their models: all of them or none."""
        self._remove_arms(as_labels(labels), "labels")

    def copy_arm(self, source: Label, target: Label) -> None:
        """Replace the model of `target` with a copy of that of `source`, as for a warm start."""
        self._copy_arm(source, target)

    def reset(self) -> None:
        """Forget every row, and column names that were learnt from them.

        The arms, names that were given as `feature_names`, and the random state stay.
        """
        self._reset()

    def reseed(self, seed: Seed = None) -> None:
        """Start the random stream that a new policy with this `seed` would have.

        With no seed, the policy takes fresh entropy now, and so does every later copy of it.
        """
        state = _checks.bit_generator(seed).state
        with self._lock:
            self._set_random_state(state, seeded=seed is not None)

    def save(self, path: files.PathOrFile) -> None:
        """Write the policy to exactly this path, or to a binary file object, for `load`.

        If the process is killed or the disk is full, a file that was at the path stays whole. From
        a signal handler, it saves the policy as it was before the call that was interrupted.
        """
        header, arrays = persistence.snapshot(self)
        with files.writing(path) as file:
            archive.write(file, header, arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        header, arrays = persistence.snapshot(self)
        extras = getattr(self, "__dict__", None)  # of a user's subclass
        return _unpickle, (type(self), archive.encode(header), arrays), extras

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin: Self = persistence.copy_to(self, self.backend)
        memo[id(self)] = twin
        if hasattr(self, "__dict__"):
            vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def _unpickle(cls: type[Policy], header: bytes, arrays: archive.Arrays) -> Any:
    """Pickles name this function, so it cannot move."""
    return persistence.restore(json.loads(header), arrays, cls)
