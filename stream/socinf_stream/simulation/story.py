"""The plot: in every chapter two residents quarrel, and then an unknown one breaks a story."""

from dataclasses import dataclass
from random import Random

from socinf_incremental.times import HOUR

from .people import Person

CHAPTER = 96 * HOUR
_QUARRELS = ("tramline", "cycling")
_NEWS = ("outage", "flood", "otters")


@dataclass(frozen=True)
class Episode:
    topic: str
    start: int
    end: int
    leads: tuple[Person, ...]  # two rivals, or one witness

    @property
    def is_quarrel(self) -> bool:
        return len(self.leads) == 2

    def __str__(self) -> str:
        names = " and ".join(f"@{lead.handle}" for lead in self.leads)
        if self.is_quarrel:
            return f"{names} are quarrelling over #{self.topic}."
        return f"#{self.topic} is breaking out, and everyone is passing on {names}."


def chapter(random: Random, people: list[Person], number: int, start: int) -> list[Episode]:
    residents = [person for person in people if person.role == "resident"]
    rivals = tuple(random.choice([each for each in residents if each.camp == camp]) for camp in (1, -1))
    witness = random.choice([each for each in residents if each not in rivals])
    return [
        Episode(_QUARRELS[number % len(_QUARRELS)], start + 32 * HOUR, start + 46 * HOUR, rivals),
        Episode(_NEWS[number % len(_NEWS)], start + 40 * HOUR, start + 56 * HOUR, (witness,)),
    ]
