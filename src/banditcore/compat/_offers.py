"""For libraries that name the arms on offer in each round, and never announce one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from banditcore import Policy

Label = int | str


def label_for(arm: Any) -> Label:
    """Text and whole numbers are their own labels; coba hands over the arm 1 as 1.0."""
    if isinstance(arm, str):
        return str.__str__(arm)
    if isinstance(arm, np.generic):
        arm = arm.item()
    if isinstance(arm, Real) and arm % 1 == 0:
        return int(arm)  # type: ignore[call-overload, no-any-return]
    return f"<{type(arm).__name__} {arm!r}>"


@contextmanager
def having_arms(policy: Policy, labels: Iterable[Label]) -> Iterator[None]:
    """Add the arms that the policy lacks, and take them back if the block raises."""
    known, added = set(policy.arms or ()), []
    try:
        for label in labels:
            if label not in known:
                policy.add_arm(label)
                added.append(label)
                known.add(label)
        yield
    except BaseException:
        for label in added:
            policy.remove_arm(label)
        raise
