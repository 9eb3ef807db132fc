"""Redraws the whole sample from one seed."""

import argparse
from pathlib import Path

import numpy as np

from sample_data.draw.films.dataset import write_films
from sample_data.draw.photos.dataset import write_singles, write_tables

SEED = 2024


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sample_data.draw", description=__doc__)
    parser.add_argument(
        "out_dir",
        nargs="?",
        type=Path,
        default=Path(__file__).resolve().parents[1],
        help="where to write (default: over the sample itself)",
    )
    out_dir: Path = parser.parse_args().out_dir

    # Separate streams, so that a change to one drawing leaves the others' files as they are.
    singles, tables, films = np.random.default_rng(SEED).spawn(3)
    write_singles(out_dir / "equipment", singles)
    write_tables(out_dir / "equipment", tables)
    write_films(out_dir / "radiograph", films)


if __name__ == "__main__":
    main()
