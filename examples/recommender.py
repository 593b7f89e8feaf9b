"""A news recommender: slates from a changing catalogue, late clicks, a log and restarts.

Run it with `python examples/recommender.py`. `Site` stands in for the real world.
"""

import tempfile
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import banditcore
from banditcore import lab

TOPICS = ["politics", "science", "sport", "travel"]
N_VISITS = 6000
N_SLOTS = 3
FEEDBACK_DELAY = 200  # visits that pass before we know what a reader clicked
ARTICLE_INTERVAL = 50  # visits between one new article and the next

Record = dict[str, Any]


class Site:
    """Readers click on the topic that they follow, on short pieces by phone, and on good ones."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.articles: dict[str, Record] = {}
        self.quality: dict[str, float] = {}  # which no record shows
        for _ in range(40):
            self.publish()

    def publish(self) -> str:
        label = f"article-{len(self.quality)}"
        self.quality[label] = self.rng.uniform(0, 0.1)
        self.articles[label] = {
            "topic": self.rng.choice(TOPICS),
            "minutes": self.rng.integers(1, 20),
        }
        return label

    def retire_oldest(self) -> str:
        label = next(iter(self.articles))
        del self.articles[label]
        return label

    def visit(self) -> tuple[Record, list[str]]:
        """Return a reader, and the articles that they have not read yet."""
        reader = {"follows": self.rng.choice(TOPICS), "phone": self.rng.random() < 0.6}
        return reader, self.rng.choice(list(self.articles), 30, replace=False).tolist()

    def click_chance(self, reader: Record, label: str) -> float:
        article = self.articles[label]
        suits_phone = reader["phone"] and article["minutes"] < 6
        on_topic = article["topic"] == reader["follows"]
        return float(self.quality[label] + 0.25 * on_topic + 0.1 * suits_phone)


class Visit(NamedTuple):
    reader: Record
    unread: list[str]
    slate: Any
    chances: Any
    clicks: list[bool]


class Report(NamedTuple):
    click_rate: float
    uniform_click_rate: float
    estimated_uniform_click_rate: float


def restart(policy: banditcore.GuardedLinUCB) -> Any:
    """Do what a service does at shutdown and at start-up."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "recommender.bandit"
        policy.save(path)
        return banditcore.load(path)


def run(restart_every: int | None = 700) -> Report:
    site = Site()
    policy = banditcore.GuardedLinUCB(arm_features=site.articles, explore=0.2, seed=0)
    waiting: deque[Visit] = deque()
    visits, uniform_chances = [], []

    for time in range(1, N_VISITS + 1):
        reader, unread = site.visit()
        slate, chances = policy.decide(reader, unread, k=N_SLOTS)
        clicks = [site.rng.random() < site.click_chance(reader, label) for label in slate]
        waiting.append(Visit(reader, unread, slate, chances, clicks))
        uniform_chances.append(site.click_chance(reader, unread[0]))

        if len(waiting) > FEEDBACK_DELAY:
            visits.append(past := waiting.popleft())
            for label, click in zip(past.slate, past.clicks, strict=True):
                policy.update(past.reader, click, label, unknown="skip")  # it may be retired
        if time % ARTICLE_INTERVAL == 0:
            policy.remove_arm(site.retire_oldest())
            policy.add_arm(label := site.publish(), site.articles[label])
        if restart_every and time % restart_every == 0:
            policy = restart(policy)

    # The log alone tells what another policy would have earned: here, one that only explores.
    readers, offers, slates, propensities, rewards = zip(*visits, strict=True)
    log = lab.Log(readers, slates, rewards, propensities, available=offers)
    uniform = banditcore.LinGreedy(arms=log.arms, explore=1)
    return Report(
        click_rate=float(np.mean(rewards)),
        uniform_click_rate=float(np.mean(uniform_chances)),
        estimated_uniform_click_rate=lab.snips(uniform, log).mean / N_SLOTS,
    )


if __name__ == "__main__":
    report = run()
    for name, value in report._asdict().items():
        print(f"{name.replace('_', ' '):<30}{value:.1%}")
