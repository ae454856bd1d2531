"""Who lives in Marrowbridge, how each behaves, and who follows whom."""

from dataclasses import dataclass, field
from itertools import product
from random import Random
from typing import Literal

Role = Literal["celebrity", "specialist", "bot", "resident"]

_CELEBRITIES = {"mara_voss": "riverfest", "dj_halloran": "riverfest", "chef_odalys": "bakeoff"}
_SPECIALISTS = {"tram_notes": "tramline", "spokes_ines": "cycling", "crumb_lab": "bakeoff"}
_BOTS = {
    "mb_headlines": "tramline",
    "deals_mb": "bakeoff",
    "route_bot": "cycling",
    "whatson_bot": "riverfest",
}
_FIRST = (
    "ada bram cleo dov esme farid greta hugo ilse joon kemi lars mina nilo orla pavel rhea sami tove wren"
)
_LAST = (
    "alder brandt corvo dunmore eskil farrow galen hurst ivers jarvik kestrel lowen marsh nyberg okoro pell"
)


@dataclass(eq=False)
class Person:
    id: int
    handle: str
    role: Role
    interest: str
    posts_a_day: float
    appeal: float  # how much their posts move a reader
    eagerness: float  # how easily they are moved
    camp: int  # which side they take in a quarrel: +1 or -1
    followers: list["Person"] = field(default_factory=list)

    @property
    def follower_count(self) -> int:
        """As a profile would show it, counting people beyond the town."""
        return len(self.followers) * (1900 if self.role == "celebrity" else 11)


def populate(random: Random, residents: int) -> list[Person]:
    people = []

    def add(first_id: int, role: Role, interests: dict[str, str], posts: float, appeal: float) -> None:
        for number, (handle, interest) in enumerate(interests.items(), first_id):
            # Most people rarely pass anything on, and a few fans pass on a lot.
            eagerness = min(random.lognormvariate(-2.4, 0.9), 0.6) if role == "resident" else 0.04
            rate = posts * (random.lognormvariate(0, 0.8) if role == "resident" else 1)
            people.append(
                Person(number, handle, role, interest, rate, appeal, eagerness, random.choice((1, -1)))
            )

    handles = random.sample(list(map("_".join, product(_FIRST.split(), _LAST.split()))), residents)
    topics = sorted(set(_BOTS.values()))
    add(1001, "celebrity", _CELEBRITIES, posts=6, appeal=0.6)
    add(2001, "specialist", _SPECIALISTS, posts=6, appeal=0.5)
    add(3001, "bot", _BOTS, posts=4, appeal=0.05)
    add(4001, "resident", {handle: random.choice(topics) for handle in handles}, posts=0.9, appeal=0.5)
    for person in people:
        person.followers = [
            other
            for other in people
            if other is not person and random.random() < _chance_to_follow(other, person, residents)
        ]
    return people


def _chance_to_follow(follower: Person, person: Person, residents: int) -> float:
    if follower.role == "bot":
        return 1 if person.role in ("celebrity", "specialist") else 0.1
    if person.role == "celebrity":
        return 0.7
    if person.role == "specialist":
        return 0.55 if follower.interest == person.interest else 0.03
    return (0.6 if follower.interest == person.interest else 0.12) * residents**-0.3
