"""What a listing says of one film's findings, by their names, and how several rows add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from db.errors import UserError
from engine.basics.wording import unaccented
from engine.datasets.curation.findings import State, either

NO_FINDING_WORDS = {
    *("nofinding", "nofindings", "normal", "none", "negative", "noabnormality", "nad"),
    *("ohnebefund", "keinbefund", "ob", "unauffallig", "normalbefund"),
    *("aucun", "aucuneanomalie", "ras", "normale", "sinhallazgos", "ninguno"),
}


def means_no_finding(label: str) -> bool:
    return "".join(filter(str.isalnum, unaccented(label).casefold())) in NO_FINDING_WORDS


@dataclass(frozen=True)
class Findings:
    """A finding that is in none of these was not read."""

    stated: Mapping[str, State] = field(default_factory=dict)
    others_absent: tuple[str, ...] = ()  # those that its sheet would have named, were they there
    is_clear: bool = False  # "No Finding": the dataset's other findings are absent too
    reader: str | None = None
    readings: tuple["Findings", ...] = ()  # each reader's, of which this is the majority

    @classmethod
    def of_labels(cls, labels: Iterable[str]) -> "Findings":
        """Take plain labels as present. They say nothing of other findings."""
        labels = list(labels)
        named = [label for label in labels if not means_no_finding(label)]
        return cls(dict.fromkeys(named, State.PRESENT), is_clear=bool(labels) and not named)

    @property
    def states(self) -> dict[str, State]:
        return dict.fromkeys(self.others_absent, State.ABSENT) | dict(self.stated)

    @property
    def present(self) -> list[str]:
        return [name for name, state in self.stated.items() if state is State.PRESENT]

    @property
    def in_words(self) -> str:
        """Spell out all that it says, the same for any order of rows and columns."""
        states = sorted(f"{name.casefold()}={state}" for name, state in self.states.items())
        return "|".join([*states, "clear" if self.is_clear else ""])

    def by_id(self, ids: Mapping[str, int]) -> dict[int, State]:
        """Give the states by class id. `ids` has all the dataset's names, case-folded."""
        parts = defaultdict(list)  # merged findings have one id
        for name, state in self.states.items():
            parts[ids[name.casefold()]].append(state)
        rest = dict.fromkeys(ids.values() if self.is_clear else (), State.ABSENT)
        return rest | {key: whole for key, each in parts.items() if (whole := either(each))}


def combined(rows: Sequence[Findings]) -> Findings | None:
    """Add up all rows about one film. Of several readers the majority wins, and a tie is uncertain.

    A row without a reader is the sheet's own word, and outweighs the readers.
    """
    by_reader = defaultdict(list)
    for row in rows:
        by_reader[row.reader].append(row)
    own = _of_one_reader(by_reader.pop(None)) if None in by_reader else None
    readings = tuple(_of_one_reader(by_reader[name]) for name in sorted(by_reader, key=str))
    if not readings:
        return own
    votes: dict[str, Counter[State]] = defaultdict(Counter)
    for reading in readings:
        for name, state in reading.states.items():
            votes[name][state] += 1
    majority = {name: _majority(each) for name, each in votes.items()}
    is_clear = own.is_clear if own else all(reading.is_clear for reading in readings)
    return Findings(majority | (own.states if own else {}), (), is_clear, None, readings)


def _majority(votes: Counter[State]) -> State:
    ((state, count),) = votes.most_common(1)
    return state if count > votes.total() / 2 else State.UNCERTAIN


def _of_one_reader(rows: list[Findings]) -> Findings:
    if len(rows) == 1:
        return rows[0]
    stated: dict[str, State] = {}
    for row in rows:
        for name, state in row.stated.items():
            if stated.setdefault(name, state) is not state:
                raise UserError(f'Its rows disagree about "{name}".')
    whole = replace(
        rows[0],
        stated=stated,
        others_absent=tuple(dict.fromkeys(name for row in rows for name in row.others_absent)),
        is_clear=any(row.is_clear for row in rows),
    )
    if any(row.is_clear and set(whole.present) - set(row.present) for row in rows):
        raise UserError(f'One of its rows says no finding, and another "{whole.present[0]}".')
    return whole
