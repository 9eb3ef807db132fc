"""A short seeded fuzz, for any parser of users' files."""

import random
import re
import time
import tracemalloc
from contextlib import suppress

from db.errors import UserError

MEMORY_CAP = 300 * 2**20
SECONDS_CAP = 5  # of this thread on the processor, so a busy machine does not matter
NUMBERS = [b"-1", b"0", b"99999999999", b"1e999", b"NaN", b"null", b"[]", b'""', b"0.5"]
PIECES = [b"\x00", b"\xff" * 4, b"\x7f\xff\xff\xff", b'"', b"\n", b",", b"<", b"{", b"../", b"\xe9"]


def fuzz(parse, seeds, rounds=200):
    """Give `parse` damaged copies of the seeds. It may only answer, or raise a UserError."""
    for seed in seeds:
        parse(seed)  # or every copy might be refused for one dull reason
    chance = random.Random(0)
    tracemalloc.start()
    try:
        for _ in range(rounds):
            data = chance.choice(seeds)
            for _ in range(chance.randint(1, 3)):
                data = damaged(data, chance)
            tracemalloc.reset_peak()
            began = time.thread_time()
            with suppress(UserError):
                parse(data)
            assert time.thread_time() - began < SECONDS_CAP, data
            assert tracemalloc.get_traced_memory()[1] < MEMORY_CAP, data
    finally:
        tracemalloc.stop()


def damaged(data, chance):
    start = chance.randrange(len(data) + 1)
    end = start + chance.choice((1, 2, 4, 16, 200))
    numbers = [number.span() for number in re.finditer(rb"\d+(\.\d+)?", data)]
    match chance.randrange(7):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[end:]
        case 2:
            return data[:end] + data[start:]
        case 3:
            piece = chance.choice(PIECES)
            return data[:start] + piece + data[start + len(piece) :]
        case 4 | 5 if numbers:
            start, end = chance.choice(numbers)
            return data[:start] + chance.choice(NUMBERS) + data[end:]
    return data[:start] + chance.randbytes(1) + data[start + 1 :]
