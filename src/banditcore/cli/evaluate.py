"""``banditcore evaluate``."""

import argparse
import json
from functools import partial
from pathlib import Path

from banditcore import lab
from banditcore.cli.options import add_columns, add_reading, check_output, count, reading
from banditcore.lab.evaluation import FIT_ROWS

SUMMARY = "tell from an experiment's log whether personalising would beat the best single arm"


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", type=Path, help="a CSV, TSV, JSON Lines, Parquet or SQLite file, compressed or not")
    add_role = partial(add, required=True, metavar="COLUMN")
    add_role("--arm", help="the arm that was played")
    add_role("--reward", help="its reward, of which more is better")
    add_role(
        "--propensity",
        help="the chance that this arm had of being played; or 'uniform', for equal chances; "
        "or 'shares', for arms given at random in fixed, unequal shares",
    )
    add_columns(add, "--context", "the columns known when the arm was chosen (default: the rest)")
    add("--missing-reward", type=float, metavar="X", help="what a missing reward counts as")
    add(
        "--fit-rows",
        type=count,
        default=FIT_ROWS,
        metavar="N",
        help="the most rows to fit on; the rest are only judged (default: %(default)s)",
    )
    add("--level", type=float, default=0.95, help="of the intervals (default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="for the rows' order (default: 0)")
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--report", metavar="FILE", type=Path, help="write one self-contained HTML page")
    add("--save", metavar="FILE", type=Path, help="write the fitted policy, for banditcore.load")
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    if options.report:
        check_output("--report", options.report, options.log)
    if options.save:
        check_output("--save", options.save, options.log, options.report)
    names = "arm", "reward", "propensity", "context", "missing_reward", "fit_rows", "level", "seed"
    settings = {name: getattr(options, name) for name in names}
    result = lab.evaluate(options.log, **settings, **reading(options))
    if options.report:
        options.report.write_text(result.to_html(), encoding="utf-8")
    if options.save:
        result.policy.save(options.save)
    print(json.dumps(result.to_dict(), indent=2) if options.json else result)
