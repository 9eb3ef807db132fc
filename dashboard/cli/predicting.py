"""`wardlens predict` and `wardlens adapt`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    interface,
    print_json,
    show,
)

app = typer.Typer()


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[
        str, Argument(metavar="RUN", help="A run, or a dataset for its model in use.")
    ],
    paths: Annotated[list[Path], Argument(help="Images, or folders of them.")],
    checklist: Annotated[
        str | None, Option(metavar="NAME", help="Hold each photo against this list.")
    ] = None,
    record: Annotated[
        bool, Option("--record", help="Store an unfinished inspection for each photo.")
    ] = False,
    place: Annotated[
        str | None, Option(metavar="NAME", help="With --record: the trolley or room.")
    ] = None,
    heat_maps: Annotated[
        Path | None, Option(metavar="DIR", help="For films: write where the model looked.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Classify new images."""
    run = interface(context).run(model)
    answers = run.predict(
        paths, checklist=checklist, record=record, place=place, heat_maps=heat_maps
    )
    if as_json:
        print_json([answer.to_dict() for answer in answers])
    else:
        for answer in answers:
            show(answer)


@app.command()
def adapt(
    context: typer.Context,
    model: Annotated[
        str, Argument(metavar="RUN", help="A run, or a dataset for its model in use.")
    ],
    source: Annotated[str, Argument(help="The hospital, as the source of its imported films.")],
    films: Annotated[int, Option(help="How many patients' films are to teach.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Adapt a film model to a hospital: list the films to read, or refit once they are read."""
    show(interface(context).run(model).adapt(source, films=films), as_json)
