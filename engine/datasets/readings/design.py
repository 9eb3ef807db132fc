"""How a shared reading is set up, and the drawing and dealing that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from random import Random

from pydantic import BaseModel, ConfigDict

LABEL = "label"  # a sample can be stratified by this, or by any detail of its images


class Design(BaseModel):
    model_config = ConfigDict(frozen=True)

    readers: tuple[str, ...]  # the names of accounts
    each: int | None = None  # how many of them read each object. By default, all
    size: int | None = None  # of the sample. By default, every object is read
    by: tuple[str, ...] = ()  # what the sample is stratified by
    equal: bool = False  # as many from each stratum, in place of its share
    with_labels: bool = False  # an object's present label counts as one more reading
    seed: int | None = None  # by default, one is drawn
    dealt: int | None = None  # set by an early close, which forgets the objects that nobody read

    @property
    def readers_each(self) -> int:
        return len(self.readers) if self.each is None else self.each

    @property
    def readings_each(self) -> int:
        return self.readers_each + self.with_labels


def draw(strata: Mapping[int, Hashable], design: Design, random: Random) -> list[int]:
    """Draw a sample of ids, given each one's stratum, and return it shuffled.

    The strata share the sample by Sainte-Laguë's method, or take turns if they are to be equal.
    """
    members = defaultdict(list)
    for key in random.sample(sorted(strata), len(strata)):
        members[strata[key]].append(key)
    claims = {
        key: (place + 0.5) / (1 if design.equal else len(own))
        for own in members.values()
        for place, key in enumerate(own)
    }
    drawn = sorted(claims, key=claims.__getitem__)[: design.size]
    return random.sample(drawn, len(drawn))


def deal(
    ids: Sequence[int], eligible: Mapping[int, Collection[int]], each: int, random: Random
) -> list[tuple[int, int]]:
    """Give each object to `each` of its eligible readers, those with the least to do first."""
    load: Counter[int] = Counter()
    turns = []
    for key in ids:
        readers = random.sample(sorted(eligible[key]), len(eligible[key]))
        chosen = sorted(readers, key=load.__getitem__)[:each]
        load.update(chosen)
        turns += [(key, reader) for reader in chosen]
    return turns
