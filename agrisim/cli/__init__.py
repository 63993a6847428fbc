"""The `agrisim` command: arguments and messages only."""

import importlib
import sys

import typer

from agrisim.errors import AgrisimError

# Each module lists its `COMMANDS` and imports heavy libraries inside them, so that start-up stays quick.
_MODULES: tuple[str, ...] = ("learn",)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _module in _MODULES:
    for _command in importlib.import_module(f"agrisim.cli.{_module}").COMMANDS:
        app.command()(_command)


def main() -> None:
    try:
        app()
    except AgrisimError as error:
        sys.exit(f"agrisim: {error}")
