"""The entry point. Errors, closed pipes and signals are handled here, and only here."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, NoReturn

import typer

from treetrace import __version__
from treetrace.cli.output import palette_for, sparing_inputs, tell
from treetrace.engine.sink import OutputClosedError
from treetrace.model.errors import SpecError, TreetraceError
from treetrace.render.text import safe

COMMANDS = (
    "route",
    "rules",
    "check",
    "show",
    "why",
    "diff",
    "cases",
    "evaluate",
    "fit",
    "import",
    "export",
    "plot",
    "report",
)
_COULD_NOT = 2
_KILLED_BY = 128  # plus the signal's number, as a shell reports it
_SIGPIPE = 13


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"treetrace {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Trace records through a decision tree that is proved complete.

    \b
    Example:
      treetrace route specs/claim-cost.yaml specs/claim-cost.csv

    Exit status: 0 all well; 1 finished, with findings; 2 could not do the job.
    """


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = import_module(f"treetrace.cli.commands.{name}{'_' * iskeyword(name)}")
        app.command(name)(sparing_inputs(module.command, getattr(module, "may_replace", None)))
    return app


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:  # nohup is respected
            signal.signal(getattr(signal, name), _unwind)
    gc.set_threshold(100_000)  # a command makes many objects that live to its end, and few cycles
    atexit.register(gc.freeze)  # nor need they be searched once more on the way out
    chosen = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_app(chosen or COMMANDS)(prog_name="treetrace")  # the others need not be imported
    except OutputClosedError:
        sys.exit(_KILLED_BY + _SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(_KILLED_BY + signal.SIGINT)
    except SpecError as error:
        from treetrace.render.problems import problems_text, verdict_text

        paint = palette_for(2)
        tell(problems_text(error.problems, error.file, error.source, paint))
        tell(verdict_text(error.problems, error.file, None, paint))
        sys.exit(_COULD_NOT)
    except TreetraceError as error:
        _fail(str(error))
    except MemoryError:
        pass  # until this block is left, the traceback holds all the memory
    except Exception as error:
        if os.environ.get("TREETRACE_DEBUG"):
            raise
        _fail(f"Internal error: {error!r}. Please report it; TREETRACE_DEBUG=1 shows where it arose.")
    _fail("There is not enough memory for this job.")


def _unwind(number: int, frame: object) -> NoReturn:
    """Leave through every `finally`, so that no worker or half-written file stays behind."""
    sys.exit(_KILLED_BY + number)


def _fail(message: str) -> NoReturn:
    lines = "\n".join(map(safe, message.split("\n")))
    tell(f"{palette_for(2)('Error:', 'bold red')} {lines}\n")
    sys.exit(_COULD_NOT)
