"""`wardlens readings`: setting up a shared reading, and following it."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, DatasetName, interface, print_json, say, show

app = typer.Typer(name="readings", no_args_is_help=True, help="Share films among blind readers.")

ReadingId = Annotated[int, Argument(metavar="READING", help="The reading's number.")]


@app.command()
def size(
    sensitivity: Annotated[float, Option(help="The one that you expect.")] = 0.9,
    margin: Annotated[float, Option(help="Half the width of the wanted interval.")] = 0.05,
    prevalence: Annotated[float | None, Option(help="The share of positive patients.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say how many positive patients a wanted interval needs."""
    from engine.api.readings import sample_size

    show(sample_size(sensitivity, margin, prevalence), as_json)


@app.command()
def start(
    context: typer.Context,
    dataset: DatasetName,
    readers: Annotated[list[str], Option("--reader", metavar="NAME", help="An account.")],
    each: Annotated[int | None, Option(help="Readers for each film. By default, all.")] = None,
    sample: Annotated[int | None, Option(metavar="N", help="Read only so many films.")] = None,
    by: Annotated[list[str] | None, Option(help="Stratify by label, source or a column.")] = None,
    equal: Annotated[bool, Option("--equal", help="As many from each stratum.")] = False,
    with_labels: Annotated[
        bool, Option("--with-labels", help="Count the present label as one more answer.")
    ] = False,
    adjudicator: Annotated[str | None, Option(metavar="NAME", help="Who settles disputes.")] = None,
    classes: Annotated[list[str] | None, Option("--class", help="A class to add first.")] = None,
    seed: Annotated[int | None, Option(help="The same seed draws the same sample.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set up a reading, and give each reader their queue."""
    target = interface(context).dataset(dataset)
    reading = target.start_reading(
        readers,
        each=each,
        sample=sample,
        by=by or (),
        equal=equal,
        with_labels=with_labels,
        adjudicator=adjudicator,
        classes=classes or (),
        seed=seed,
    )
    show(reading, as_json)


@app.command("list")
def list_all(context: typer.Context, dataset: DatasetName, as_json: AsJson = False) -> None:
    """Say how each reading of a dataset stands, the newest first."""
    readings = interface(context).dataset(dataset).readings()
    if as_json:
        print_json([reading.to_dict() for reading in readings])
    elif not readings:
        say("This dataset has no readings.")
    for reading in () if as_json else readings:
        show(reading)
        say()


@app.command()
def answers(
    context: typer.Context,
    reading_id: ReadingId,
    file: Annotated[Path, Argument(help="The CSV file to write.")],
) -> None:
    """Write every answer and ruling as CSV."""
    interface(context).reading(reading_id).write_answers(file)
    say(f"Wrote the answers of reading {reading_id} to {file}.")


@app.command("set-labels")
def set_labels(context: typer.Context, reading_id: ReadingId) -> None:
    """Make what was agreed or adjudicated the labels."""
    say(interface(context).reading(reading_id).set_labels())


@app.command()
def score(
    context: typer.Context,
    reading_id: ReadingId,
    reader: Annotated[str, Argument(help="The reader's name.")],
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The finding to look for.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a run of one reader's answers, to judge them like a model's."""
    from engine.api.scoring import Scored

    workspace = interface(context)
    dataset = workspace.dataset(workspace.reading(reading_id).state.info.dataset.name)
    show(Scored([dataset.score_reader(reading_id, reader, positive)]), as_json)


@app.command("hand-over")
def hand_over(
    context: typer.Context,
    reading_id: ReadingId,
    giver: Annotated[str, Argument(metavar="FROM")],
    taker: Annotated[str, Argument(metavar="TO")],
) -> None:
    """Give one reader's unread turns to another."""
    say(interface(context).reading(reading_id).hand_over(giver, taker))


@app.command()
def close(context: typer.Context, reading_id: ReadingId) -> None:
    """Drop the turns that are unread."""
    say(interface(context).reading(reading_id).close())
