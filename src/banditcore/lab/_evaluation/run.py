"""The evaluation from end to end."""

from collections.abc import Callable, Collection
from functools import partial

from tqdm import tqdm

from banditcore import GuardedLinUCB
from banditcore.lab._evaluation.influence import influences
from banditcore.lab._evaluation.judge import Judge
from banditcore.lab._evaluation.leaks import check_propensities, leaking_fields
from banditcore.lab._evaluation.model import Model
from banditcore.lab._evaluation.result import Arm, ColumnUse, Evaluation
from banditcore.lab._evaluation.rows import LogRows, Rows
from banditcore.lab._tables import MOST_LEVELS, Column

# Earlier rows are only learnt: a policy that knows so little would drag the estimate down.
_FIRST_JUDGED = 0.25
_GROWTH = 1.15  # of the rows learnt, from one block of judged rows to the next
_LEARNT_AT_ONCE = 20_000


def run(log: LogRows, fit_rows: int, level: float, progress: bool) -> Evaluation:
    with tqdm(
        total=1,
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}",
        delay=1,
        miniters=0,
        leave=False,
        disable=None if progress else True,
    ) as bar:

        def show(step: str, done: float) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(done - bar.n)

        sample = log.sample(fit_rows, partial(show, "reading"))
        check_propensities(log, sample)
        leaks = leaking_fields(sample, len(log.arms))
        fields = log.reader.fields
        new_model = partial(
            Model,
            log.arms,
            [name for name, column in fields.items() if column.kind and name not in leaks],
            [name for name, column in fields.items() if column.kind_given],
            [*leaks, *log.reader.skipped],
            log.seed,
        )
        model, judge = new_model(), Judge(len(log.arms))
        _fit_and_judge(model, judge, sample, len(log), partial(show, "fitting"))
        for rows in log.rest(partial(show, "judging")):
            judge.add(rows, model)

    def policy_to_serve() -> GuardedLinUCB:
        if all(name == own for name, own in model.names.items()):
            return model.policy
        served = new_model(to_serve=True)
        served.learn(sample)
        return served.policy

    *singles, logging, personalised = judge.values(level)
    judged = int(judge.choices.sum())
    per_arm = log.counts.tolist(), singles, (judge.choices / judged).tolist(), judge.untried(level)
    return Evaluation(
        rows=len(log),
        fitted_rows=len(sample),
        judged_rows=judged,
        level=level,
        reward=log.reader.named[log.reward].name,
        arms=tuple(map(Arm, log.arms, *per_arm, strict=True)),
        logging=logging,
        personalised=personalised,
        gain_over_best_arm=judge.gain_over_best_arm(level),
        gain_over_logging=judge.gain_over_logging(level),
        columns=_column_uses(log, leaks),
        left_out=tuple(leaks),
        foresaw_the_arms=judge.foresaw_the_arms(),
        fields=tuple(influences(model, sample)),
        _policy=policy_to_serve,
    )


def _fit_and_judge(
    model: Model, judge: Judge, sample: Rows, n_rows: int, on_progress: Callable[[float], object]
) -> None:
    """Judge each block, and then learn it.

    Cross-fitting would judge more rows, but its folds learn from each other's rewards. That
    correlates their errors just when there is no gain, and the interval comes out too narrow.
    """
    first_judged, start = min(int(_FIRST_JUDGED * n_rows), len(sample)), 0
    while start < len(sample):
        stop = first_judged if start < first_judged else int(start * _GROWTH) + 1
        block = sample[start : min(stop, start + _LEARNT_AT_ONCE)]
        if start >= first_judged:
            judge.add(block, model)
        model.learn(block)
        start += len(block)
        on_progress(start / len(sample))


def _column_uses(log: LogRows, leaks: Collection[str]) -> tuple[ColumnUse, ...]:
    def use(column: Column, role: str, remark: str = "") -> ColumnUse:
        kind, levels = column.kind or "empty", len(column.levels)
        if kind == "category":
            kind += f" (over {MOST_LEVELS:,})" if levels > MOST_LEVELS else f" ({levels:,})"
        missing = len(log) - column.count
        return ColumnUse(column.name, role, kind, missing, remark or column.remark())

    named = log.reader.named
    filled = f"missing counts as {log.missing_reward:g}" if log.filled else ""
    uses = [use(named[log.arm], "arm"), use(named[log.reward], "reward", filled)]
    if log.propensity in named:
        uses.append(use(named[log.propensity], "propensity"))
    for name, column in log.reader.fields.items():
        if name in leaks:
            uses.append(use(column, "left out", "predicts the arm"))
        else:
            uses.append(use(column, "context" if column.kind else "left out"))
    skipped = (ColumnUse(name, "left out", "", None, "as asked") for name in log.reader.skipped)
    return *uses, *sorted(skipped)
