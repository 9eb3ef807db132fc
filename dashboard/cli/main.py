"""The entry point, and the list of commands."""

import atexit
import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dashboard.cli import (
    burned_in,
    datasets,
    importing,
    inspections,
    log,
    members,
    models,
    predicting,
    readings,
    reports,
    runs,
    serving,
    training,
    upkeep,
    users,
)
from dashboard.cli.terminal import err, say
from db.errors import UserError, describe_fault
from engine.api.console import user_errors

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (
    *(serving, importing, datasets, burned_in, training, reports, predicting, inspections),
    *(upkeep, log, runs, readings, users, members, models),
):
    app.add_typer(module.app)


@app.callback()
def wardlens(
    context: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option(
            envvar="WARDLENS_WORKSPACE",
            metavar="DIR",
            help="The folder that holds everything. By default, your user's data folder.",
        ),
    ] = None,
) -> None:
    """Label your own images, train classifiers on them, and see where they fail."""
    context.obj = workspace


def main() -> None:
    os.umask(0o077)  # whatever it and its processes write is for their owner alone
    atexit.register(gc.freeze)  # or Python searches every module for garbage on its way out
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # any name, in any terminal
    try:
        with user_errors():
            app()
    except UserError as error:
        say(str(error), err)
        sys.exit(1)
    except Exception as error:
        logging.getLogger(__name__).exception("A command failed")
        say(describe_fault(error), err)
        sys.exit(1)
