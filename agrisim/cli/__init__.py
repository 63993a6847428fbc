"""The `agrisim` command: arguments and messages only."""

import importlib
import os
import sys
from typing import NoReturn

import typer

import agrisim
from agrisim.errors import AgrisimError
from agrisim.wording import as_flags

# Each module lists its `COMMANDS` and imports heavy libraries inside them, so that start-up stays quick.
_MODULES: tuple[str, ...] = ("auto", "render", "view", "fit", "datasets", "learn", "robot", "augment")

app = typer.Typer(help=agrisim.__doc__, add_completion=False, pretty_exceptions_enable=False)
for _module in _MODULES:
    for _command in importlib.import_module(f"agrisim.cli.{_module}").COMMANDS:
        (app.add_typer if isinstance(_command, typer.Typer) else app.command())(_command)


def main() -> None:
    """Whatever the user can fix, a mistyped option included, ends in one line and a non-zero exit."""
    if "OMP_WAIT_POLICY" not in os.environ:
        # On a busy machine, torch's idle threads would spin away the time of the one that they wait for.
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="agrisim", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except AgrisimError as error:
        _fail(as_flags(str(error)))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
    except MemoryError:
        _fail("out of memory: try smaller images or fewer workers")


def _fail(message: str, status: int = 1) -> NoReturn:
    print("agrisim:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
