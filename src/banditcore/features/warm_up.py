"""The rows that a policy keeps until its layout is final."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Self

from banditcore._inputs.labels import Label
from banditcore._inputs.records import Name
from banditcore.features.draft import Structs

# A place among the rows, the arm if there are arms, the reward and the weight.
Lesson = tuple[int, Label | None, float, float]


@dataclass
class WarmUp:
    """What is done to the model meanwhile is done to the lessons too, so a replay agrees with it.

    Attributes
    ----------
    rows : list of arrays
        The entries of each learnt record: its numbers, and hashes of its names and categories.
    names : dict
        The name of each field in them, by its hash.
    lessons : list
    """

    rows: list[Structs] = field(default_factory=list)
    names: dict[int, Name] = field(default_factory=dict)
    lessons: list[Lesson] = field(default_factory=list)

    def copy(self) -> Self:
        return type(self)(list(self.rows), dict(self.names), list(self.lessons))

    def forget(self, factor: float) -> None:
        self.lessons = [
            (row, arm, reward, weight * factor)
            for row, arm, reward, weight in self.lessons
            if weight * factor
        ]

    def without_arms(self, labels: Container[Label | None]) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson[1] not in labels]

    def with_arm_copied(self, source: Label, target: Label) -> list[Lesson]:
        copies = [(row, target, y, w) for row, arm, y, w in self.lessons if arm == source]
        return sorted(self.without_arms({target}) + copies, key=lambda lesson: lesson[0])
