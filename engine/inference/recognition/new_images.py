"""New image files on their way to a model: in batches, each decoded during the one before."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from db.errors import UserError
from engine.basics.batches import in_batches, one_ahead
from engine.datasets.decoding.pixels import read_image
from engine.datasets.decoding.tone import rgb_pixels
from engine.datasets.pictures.stored import DECODERS
from engine.ml.arrays import Pixels

Answer = TypeVar("Answer")
Read: TypeAlias = Callable[[], bytes]

IMAGES_A_BATCH, BYTES_A_BATCH = 32, 100 * 2**20  # whichever is reached first


@dataclass(frozen=True)
class Decoded:
    data: bytes
    pixels: Pixels


def decode(data: bytes) -> Pixels:
    """Decode an image file as an import would."""
    return rgb_pixels(read_image(data))


def answer_each(
    recognise: Callable[[Sequence[Pixels]], Iterable[Answer]], files: Iterable[Read]
) -> Iterator[tuple[Decoded, Answer] | UserError]:
    """Yield, in order, each file with its answer, or why it cannot be read."""
    for batch in one_ahead(_decoded_batches(files)):
        images = [each.pixels for each in batch if isinstance(each, Decoded)]
        answers = iter(recognise(images) if images else ())
        for each in batch:
            yield (each, next(answers)) if isinstance(each, Decoded) else each


def _decoded_batches(files: Iterable[Read]) -> Iterator[list[Decoded | UserError]]:
    batch: list[Decoded | UserError] = []
    with ThreadPoolExecutor(DECODERS) as decoders:
        for some in in_batches(files, DECODERS):
            batch += decoders.map(_decoded, map(_read, some))  # an archive is read in order
            held = sum(each.pixels.nbytes for each in batch if isinstance(each, Decoded))
            if len(batch) >= IMAGES_A_BATCH or held >= BYTES_A_BATCH:
                yield batch
                batch = []
    if batch:
        yield batch


def _read(read: Read) -> bytes | UserError:
    try:
        return read()
    except UserError as error:
        return error


def _decoded(data: bytes | UserError) -> Decoded | UserError:
    try:
        return data if isinstance(data, UserError) else Decoded(data, decode(data))
    except UserError as error:
        return error
