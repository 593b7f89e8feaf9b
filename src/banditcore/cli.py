"""The ``banditcore`` command."""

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


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line. Mistakes exit with status 2 and one message on standard error."""
    parser = _parser()
    options = parser.parse_args(argv)
    try:
        _compare(options)
    except BrokenPipeError:  # as after `| head`
        sys.stdout = None  # or Python would try to flush it again
        parser.exit(1)
    except (ValueError, TypeError, OSError, MemoryError, ModuleNotFoundError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="banditcore", description="Linear contextual bandits.")
    parser.add_argument("--version", action="version", version=banditcore.__version__)
    summary = "play policies on problems, and print their regret and time per round"
    compare = parser.add_subparsers(dest="command", required=True).add_parser(
        "compare",
        help=summary,
        description=summary.capitalize() + ".",
        epilog="Settings follow a name, as in --problem misspecified:epsilon=0.3,n_arms=50 "
        "--policy LinUCB LinUCB:alpha=0.2. " + _BASELINE_NOTE,
    )
    add = compare.add_argument
    add_names = partial(add, nargs="+", action="extend", metavar="NAME")
    add_names("--problem", help=f"any of {', '.join(_PROBLEMS)} (default: the first three)")
    add_names("--policy", help=f"any of {', '.join(_POLICIES)} (default: all)")
    add("--data", metavar="CSV", type=Path, help="also play this labelled table as a bandit")
    add("--label", metavar="COLUMN", help="the column of --data that holds the class")
    add_count = partial(add, type=_count, metavar="N")
    add_count("--rounds", default=_DEFAULT_ROUNDS, help="rounds in a run (default: %(default)s)")
    add_count("--seeds", default=5, help="runs of each policy (default: %(default)s)")
    add_count("--jobs", default=1, help="processes to use (default: %(default)s)")
    add("--plot", metavar="FILE", type=Path, help="draw the regret in a .png, .svg or .pdf file")
    add("--json", action="store_true", help="print JSON in place of the tables")
    return parser


def _count(text: str) -> int:
    if not text.replace("_", "").isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _compare(options: argparse.Namespace) -> None:
    policies = {spec: _factory(spec, _POLICIES) for spec in options.policy or _POLICIES}
    problems = _problems(options)
    if options.plot:
        _check_picture(options.plot)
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
        problems[str(options.data)] = lab.Labelled.from_csv(options.data, options.label)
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
                "settings": policies[policy].keywords,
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


def _check_picture(path: Path) -> None:
    """Fail before the runs, not after them."""
    try:
        from matplotlib.backend_bases import FigureCanvasBase
    except ModuleNotFoundError:
        raise ValueError('--plot needs matplotlib (in a clone, pip install ".[plot]")') from None
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot needs a file name that ends in .png, .svg or .pdf, not {path}")
    if not path.parent.is_dir():
        raise ValueError(f"--plot: there is no directory {path.parent}")


def _draw(reports: Sequence[_Report], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = math.ceil(len(reports) / 3)
    columns = math.ceil(len(reports) / rows)
    figure = Figure(figsize=(4.8 * columns, 3.8 * rows), layout="constrained")
    for position, report in enumerate(reports, start=1):
        ax = lab.plot_regret(report.comparison, figure.add_subplot(rows, columns, position))
        ax.set_title(report.name, parse_math=False)
    figure.savefig(path, dpi=150)
