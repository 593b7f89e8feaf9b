"""The ``banditcore`` command."""

import argparse
import io
import sys
from collections.abc import Sequence

import banditcore
from banditcore.cli import compare, evaluate


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line. Mistakes exit with status 2 and one message on standard error."""
    parser = argparse.ArgumentParser(prog="banditcore", description="Linear contextual bandits.")
    parser.add_argument("--version", action="version", version=banditcore.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in ("evaluate", evaluate), ("compare", compare):
        own = commands.add_parser(name, help=command.SUMMARY)
        own.description = command.SUMMARY.capitalize() + "."
        own.set_defaults(run=command.run)
        command.add_options(own)
    options = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # for labels that the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options.run(options)
    except BrokenPipeError:  # as after `| head`
        sys.stdout = None  # or Python would try to flush it again
        parser.exit(1)
    except (ValueError, TypeError, OSError, MemoryError, ModuleNotFoundError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
