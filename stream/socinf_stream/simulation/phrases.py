"""What people say. A choice is written {like|this}."""

import re
from random import Random

POSTS = {
    "tramline": (
        "Council papers say the {Quay Street|Old Mill|north bank} stop opens in {March|June|autumn}",
        "Counted {40|65|90} people waiting at the bridge at {7:30|8:15} this morning",
        "New drawings for the {depot|river crossing|market stop} are out, and worth a look",
        "Track works close {Tanner Lane|the ring road} for {two|three} weekends",
    ),
    "cycling": (
        "The towpath is {dry|open|resurfaced} again as far as {the weir|Heron Lock}",
        "{Twelve|Twenty|Thirty} new bike stands outside the {library|station|pool}",
        "Sunday ride leaves the market at {nine|ten}, easy pace, cake at halfway",
        "Mapped every pothole between {the school|the station} and the river",
    ),
    "riverfest": (
        "{Lantern parade|Boat race|Brass band} confirmed for {Friday|Saturday} night",
        "Rehearsals went {late|beautifully} and I can't wait for you to hear it",
        "Last {50|200} tickets for the floating stage go on sale at noon",
        "Volunteers wanted for the {ferry|gates|kids' tent}, T-shirt included",
    ),
    "bakeoff": (
        "{Rye|Plum|Cardamom} {loaf|tart|buns}, attempt number {three|five|nine}",
        "A colder proof gave a much better crumb. Timings {inside|written up}",
        "Entries for the {bread|pastry|junior} class close on {Monday|Thursday}",
        "Tested {four|six} flours from the mill side by side",
    ),
    "outage": (
        "Power is out across {Old Mill|the north bank|the market}, traffic lights too",
        "Engineers at the substation say about {two|four|six} more hours",
        "The {library|sports hall} is open for charging and hot drinks",
        "Street by street map of who has power, updated just now",
    ),
    "flood": (
        "River is up {20|45|70} cm at the bridge since breakfast",
        "Sandbags are being handed out at the {depot|fire station}",
        "{Quay Street|Tanner Lane} is under water, go round by the hill",
    ),
    "otters": (
        "{Two|Three|Five} otters under the footbridge right now",
        "They are back at {the weir|Heron Lock} and one has a fish",
        "Got the whole family on video at {dawn|dusk}",
    ),
}

# What each camp claims in a quarrel.
CLAIMS = {
    "tramline": {
        1: "The tram will {halve the trip into town|bring shoppers back|take 4,000 cars off the bridge}",
        -1: "The tram will {cost double the estimate|kill the shops on Quay Street|run empty after six}",
    },
    "cycling": {
        1: "A protected lane on the bridge would {get children cycling to school|calm the traffic}",
        -1: "A bike lane on the bridge means {gridlock every morning|ambulances stuck in queues}",
    },
}

AGREEMENT = (
    "{Exactly|Agreed|Yes}, {well said|thank you for this|good point}",
    "{So true|Absolutely right}. {I saw the same today|More people should read this}",
    "{Thanks|Thank you}, this is {great|really helpful|lovely news}",
)
DISAGREEMENT = (
    "{No|Sorry, no}, that's {not true|just wrong|nonsense}. {Where is your source?|Read the report.}",
    "I {disagree|doubt that}. {The numbers don't say that at all|That isn't what happened}",
    "{Wrong|Rubbish}. {Do you have any evidence?|Stop misleading people}",
)

_CHOICE = re.compile(r"\{(.*?)\}")


def say(random: Random, *phrases: str) -> str:
    return _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), random.choice(phrases))
