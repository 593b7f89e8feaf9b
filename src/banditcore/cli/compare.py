"""``banditcore compare``."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import banditcore
from banditcore import lab
from banditcore.cli.options import add_reading, check_output, count, reading

SUMMARY = "play policies on problems, and print their regret and time per round"

_POLICIES: dict[str, Callable[..., Any]] = {
    name: getattr(banditcore, name)
    for name in ("GuardedLinUCB", "SupLinUCB", "LinUCB", "LinTS", "LinGreedy", "SquareCB")
}
# The baseline is the textbook policy, which readers know, and not one that tunes itself.
_POLICIES["LinUCB"] = partial(banditcore.LinUCB, alpha=1)
_BASELINE_NOTE = "LinUCB has alpha=1 unless it is given another."
_PROBLEMS: dict[str, Callable[..., Any]] = {
    "linear": lab.Linear,
    "misspecified": lab.Misspecified,
    "trap": lab.Trap,
    "fixed": lab.FixedArms,
    "clicks": lab.Clicks,
    "drift": lab.Drift,
    "late": lambda delay=1000, **settings: lab.Late(lab.Linear(**settings), delay),
    "digits": lab.digits,
}
_DEFAULT_PROBLEMS = ("linear", "misspecified", "trap")
_DEFAULT_ROUNDS = 20_000


class _Report(NamedTuple):
    name: str
    problem: lab.Problem
    comparison: lab.Comparison


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Settings follow a name, as in --problem misspecified:epsilon=0.3,n_arms=50 "
        "--policy LinUCB LinUCB:alpha=0.2. " + _BASELINE_NOTE
    )
    add = parser.add_argument
    add_names = partial(add, nargs="+", action="extend", metavar="NAME")
    add_names("--problem", help=f"any of {', '.join(_PROBLEMS)} (default: the first three)")
    add_names("--policy", help=f"any of {', '.join(_POLICIES)} (default: all)")
    add("--data", metavar="FILE", type=Path, help="also play this labelled table as a bandit")
    add("--label", metavar="COLUMN", help="the column of --data that holds the class")
    add_count = partial(add, type=count, metavar="N")
    add_count(
        "--rounds",
        help=f"rounds in a run (default: {_DEFAULT_ROUNDS}, or the rows of --data if fewer)",
    )
    add_count("--seeds", default=5, help="runs of each policy (default: %(default)s)")
    add_count("--jobs", default=1, help="processes to use (default: %(default)s)")
    add("--plot", metavar="FILE", type=Path, help="draw the regret in a .png, .svg or .pdf file")
    add("--json", action="store_true", help="print JSON in place of the tables")
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    policies = {spec: _factory(spec, _POLICIES) for spec in options.policy or _POLICIES}
    problems = _problems(options)
    if options.rounds is None:  # a second pass over a table would reward memorising it
        table = problems.get(str(options.data))
        n_rows = table.n_rows if isinstance(table, lab.Labelled) else _DEFAULT_ROUNDS
        options.rounds = min(n_rows, _DEFAULT_ROUNDS)
    if options.plot:
        _check_picture(options.plot, options.data)
    if not options.json:
        print(
            f"banditcore {banditcore.__version__}, back end {banditcore.backend()}, "
            f"rounds {options.rounds:,}, seeds {options.seeds}"
        )
        if any(policy.func is banditcore.LinUCB for policy in policies.values()):
            print(_BASELINE_NOTE)
    reports = []
    with ProcessPoolExecutor(options.jobs) if options.jobs > 1 else nullcontext() as executor:
        for name, problem in problems.items():
            comparison = lab.compare(
                problem, policies, rounds=options.rounds, seeds=options.seeds, executor=executor
            )
            reports.append(_Report(name, problem, comparison))
            if not options.json:
                print(f"\n{name}: {problem}\n{comparison}", flush=True)
    if options.json:
        print(json.dumps(_as_json(reports, policies, options), indent=2))
    if options.plot:
        _draw(reports, options.plot)


def _factory(spec: str, known: Mapping[str, Callable[..., Any]]) -> partial[Any]:
    """Read ``name`` or ``name:key=value,key=value``."""
    name, _, settings = spec.partition(":")
    by_lower_case = {key.lower(): factory for key, factory in known.items()}
    if name.lower() not in by_lower_case:
        raise ValueError(f"{name!r} is not one of {', '.join(known)}")
    keywords: dict[str, Any] = {}
    for setting in filter(None, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if not value:
            raise ValueError(f"{setting!r} in {spec!r} must have the form key=value")
        keywords[key] = _literal(value)
    return partial(by_lower_case[name.lower()], **keywords)


def _literal(text: str) -> Any:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def _problems(options: argparse.Namespace) -> dict[str, lab.Problem]:
    if (options.data is None) != (options.label is None):
        raise ValueError("--data and --label go together")
    specs = options.problem or (() if options.data else _DEFAULT_PROBLEMS)
    problems = {spec: _factory(spec, _PROBLEMS)() for spec in specs}
    if options.data:
        table = lab.Labelled.from_csv(options.data, options.label, records=True, **reading(options))
        problems[str(options.data)] = table
        for remark in table.remarks:
            print(f"column {remark}", file=sys.stderr)
    return problems


def _as_json(
    reports: Sequence[_Report], policies: Mapping[str, partial[Any]], options: argparse.Namespace
) -> dict[str, Any]:
    return {
        "version": banditcore.__version__,
        "backend": banditcore.backend(),
        "rounds": options.rounds,
        "seeds": options.seeds,
        "results": [
            {
                "problem": report.name,
                "policy": policy,
                "settings": {
                    key: str(value) if value == math.inf else value  # JSON has no infinity
                    for key, value in policies[policy].keywords.items()
                },
                "regret": {
                    key: None if math.isnan(value) else value
                    for key, value in result.final()._asdict().items()
                },
                "regret_by_seed": result.regret[:, -1].tolist(),
                "seconds_per_round": result.seconds_per_round,
            }
            for report in reports
            for policy, result in report.comparison.items()
        ],
    }


def _check_picture(path: Path, data: Path | None) -> None:
    """Fail before the runs, not after them."""
    try:
        from matplotlib.backend_bases import FigureCanvasBase
    except ModuleNotFoundError:
        raise ValueError('--plot needs matplotlib (in a clone, pip install ".[plot]")') from None
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot needs a file name that ends in .png, .svg or .pdf, not {path}")
    check_output("--plot", path, data)


def _draw(reports: Sequence[_Report], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = math.ceil(len(reports) / 3)
    columns = math.ceil(len(reports) / rows)
    figure = Figure(figsize=(4.8 * columns, 3.8 * rows), layout="constrained")
    for position, report in enumerate(reports, start=1):
        ax = lab.plot_regret(report.comparison, figure.add_subplot(rows, columns, position))
        ax.set_title(report.name, parse_math=False)
    figure.savefig(path, dpi=150)
