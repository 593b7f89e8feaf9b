"""From an experiment's log to a verdict on personalising."""

from collections.abc import Iterable
from typing import Any

from banditcore.inputs import check_integer, check_real
from banditcore.lab._evaluation.result import Evaluation

__all__ = ["FIT_ROWS", "Evaluation", "evaluate"]

FIT_ROWS = 300_000


def evaluate(
    log: Any,
    *,
    arm: str,
    reward: str,
    propensity: str,
    context: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    categorical: Iterable[str] = (),
    missing_reward: float | None = None,
    fit_rows: int = FIT_ROWS,
    level: float = 0.95,
    seed: int = 0,
    table: str | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    progress: bool = True,
) -> Evaluation:
    """Would a personalised policy beat the best single arm, on this log?

    `GuardedLinUCB` learns the rows in a random order. Each row is judged before it is learnt, by
    the doubly robust estimator, with the policy playing the arm of the highest predicted mean.

    Parameters
    ----------
    log : data frame, dict of columns, list of dicts or path
        One row for each decision. A file may be CSV, TSV, JSON Lines, Parquet or SQLite.
    arm, reward : str
        The columns of the arm played and of its reward, of which more is better.
    propensity : str
        The column of the chance that the logging policy had of playing that arm. Or "uniform", if
        all arms had the same chance; or "shares", if they were given at random in fixed shares.
    context : list of str, optional
        The columns that were known when the arm was chosen. By default, all the others. Any that
        predicts the arm better than the propensities allow is left out.
    ignore, categorical : list of str
        Columns to leave out, and columns whose numbers are categories.
    missing_reward : float, optional
        What a missing reward counts as. By default it is an error.
    fit_rows : int
        The most rows to fit on, which are held in memory. All further rows are only judged.
    level : float
        The confidence level of the intervals.
    seed : int
        Fixes the order of the rows.
    table, encoding, decimal : str
        A SQLite file's table or view, and a text file's encoding and decimal mark.
    progress : bool
        Whether a terminal shows a bar, after a second.
    """
    # Here, so that the rest of the lab loads without Arrow.
    from banditcore.lab._evaluation.rows import SCHEMES, LogRows
    from banditcore.lab._evaluation.run import run
    from banditcore.lab._tables import TableReader

    for name, column in ("arm", arm), ("reward", reward), ("propensity", propensity):
        if not isinstance(column, str):
            raise TypeError(f"{name} must be the name of a column, not {column!r:.60}")
    check_real(level, "level", 0, 1, closed=False)
    check_integer(fit_rows, "fit_rows", 100)
    check_integer(seed, "seed", 0)
    if missing_reward is not None:
        check_real(missing_reward, "missing_reward", -1e50)
    with TableReader(
        log,
        labels=[arm],
        numbers=[reward] if propensity in SCHEMES else [reward, propensity],
        keep=None if context is None else _names(context, "context"),
        ignore=_names(ignore, "ignore"),
        categorical=_names(categorical, "categorical"),
        table=table,
        encoding=encoding,
        decimal=decimal,
    ) as reader:
        rows = LogRows(reader, arm, reward, propensity, missing_reward, seed)
        return run(rows, fit_rows, level, progress)


def _names(names: Iterable[str], argument: str) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise TypeError(f"{argument} must be a list of column names, not {names!r:.60}")
    return list(map(str, names))
