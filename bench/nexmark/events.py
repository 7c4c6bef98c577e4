"""Generates Nexmark's three tables as CSV, with the proportions, skew and sizes that are its defaults."""

import math
import random
import string
from contextlib import ExitStack
from pathlib import Path

from harness.sql import PARALLELISM

# The columns of each table. `date_time` and `expires` are in milliseconds since the epoch.
TABLES = {
    "person": "id name email_address credit_card city state date_time extra".split(),
    "auction": "id item_name description initial_bid reserve date_time expires seller category extra".split(),
    "bid": "auction bidder price date_time extra".split(),
}
TIME_COLUMNS = {"date_time", "expires"}
INTEGER_COLUMNS = {"id", "initial_bid", "reserve", "seller", "category", "auction", "bidder", "price"}

# A turn is one person, then some auctions, then some bids.
AUCTIONS_A_TURN = 3
BIDS_A_TURN = 46
EVENTS_A_TURN = 1 + AUCTIONS_A_TURN + BIDS_A_TURN
EVENTS_A_MILLISECOND = 10
START_MILLIS = 1_700_000_000_000

PERSON_BYTES, AUCTION_BYTES, BID_BYTES = 200, 500, 100  # on average, counting 8 for a number or a time
FIRST_ID = 1000
CATEGORIES = range(10, 15)
ACTIVE_PEOPLE = 1000
OPEN_AUCTIONS = 100
IDS_AHEAD = 10  # an event may name a person or an auction that is yet to come
HOT_EVERY = 100  # one id in so many has its time of being hot
HOT_AUCTION_SHARE, HOT_SELLER_SHARE, HOT_BIDDER_SHARE = 0.5, 0.75, 0.75
MEAN_AUCTION_MILLIS = OPEN_AUCTIONS * EVENTS_A_TURN // AUCTIONS_A_TURN // EVENTS_A_MILLISECOND

STATES = "AZ CA ID OR WA WY".split()
CITIES = "Tucson,Flagstaff,San Diego,Santa Cruz,Pocatello,Eugene,Salem,Tacoma,Spokane,Laramie".split(",")
GIVEN_NAMES = "Ana Bruno Chen Dana Emeka Farid Greta Hana Ivan Jorge Kiran".split()
FAMILY_NAMES = "Alvarez Brandt Costa Dubois Eze Fischer Gupta Haddad Ito".split()
LETTER_POOL = 1 << 16


class _Generator:
    """Each method makes one line, from the number of its event in the whole stream."""

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._random = self._rng.random  # several times as fast as randrange
        self._letters = "".join(self._rng.choices(string.ascii_lowercase, k=LETTER_POOL + 2 * AUCTION_BYTES))

    def person(self, event: int) -> str:
        choice = self._rng.choice
        name = f"{choice(GIVEN_NAMES)} {choice(FAMILY_NAMES)}"
        email = f"{self._text(3, 7)}@{self._text(3, 5)}.com"
        card = " ".join(f"{self._rng.randrange(10_000):04}" for _ in range(4))
        texts = [name, email, card, choice(CITIES), choice(STATES)]
        extra = self._padding(PERSON_BYTES - 2 * 8 - sum(map(len, texts)))
        return f"{FIRST_ID + event // EVENTS_A_TURN},{','.join(texts)},{_millis(event)},{extra}\n"

    def auction(self, event: int) -> str:
        turn, place = divmod(event, EVENTS_A_TURN)
        item, description = self._text(3, 20), self._text(3, 100)
        initial = self._price()
        opens = _millis(event)
        expires = opens + 1 + self._rng.randrange(2 * MEAN_AUCTION_MILLIS)
        seller = self._recent_id(turn, ACTIVE_PEOPLE, HOT_SELLER_SHARE)
        extra = self._padding(AUCTION_BYTES - 7 * 8 - len(item) - len(description))
        return (
            f"{FIRST_ID + turn * AUCTIONS_A_TURN + place - 1},{item},{description},{initial},{initial + self._price()},"
            f"{opens},{expires},{seller},{self._rng.choice(CATEGORIES)},{extra}\n"
        )

    def bid(self, event: int) -> str:
        turn = event // EVENTS_A_TURN
        auction = self._recent_id((turn + 1) * AUCTIONS_A_TURN - 1, OPEN_AUCTIONS, HOT_AUCTION_SHARE)
        bidder = self._recent_id(turn, ACTIVE_PEOPLE, HOT_BIDDER_SHARE, hot_place=1)  # who is not the hot seller
        return f"{auction},{bidder},{self._price()},{_millis(event)},{self._padding(BID_BYTES - 4 * 8)}\n"

    def _recent_id(self, newest: int, span: int, hot_share: float, hot_place: int = 0) -> int:
        if self._random() < hot_share:
            return FIRST_ID + newest - newest % HOT_EVERY + hot_place
        oldest = max(newest + 1 - span, 0)
        return FIRST_ID + oldest + int(self._random() * (newest + 1 + IDS_AHEAD - oldest))

    def _price(self) -> int:
        """In cents, from one dollar to a million, with as many in each power of ten."""
        return round(100 * math.pow(10, 6 * self._random()))

    def _padding(self, mean: int) -> str:
        return self._text(mean - mean // 5, mean + mean // 5)

    def _text(self, shortest: int, longest: int) -> str:
        start = int(self._random() * LETTER_POOL)
        end = start + shortest + int(self._random() * (longest + 1 - shortest))
        return self._letters[start:end]


def _millis(event: int) -> int:
    return START_MILLIS + event // EVENTS_A_MILLISECOND


def write_events(folder: Path, events: int, seed: int) -> None:
    """Makes a subfolder for each table, with no headers, and rows in order of time.

    Turns are dealt among a file for each reader, as among the partitions of a topic, since Flink cannot split CSV.
    """
    generator = _Generator(seed)
    with ExitStack() as stack:
        files = {}
        for table in TABLES:
            (folder / table).mkdir(parents=True)
            paths = [folder / table / f"{table}-{part}.csv" for part in range(PARALLELISM)]
            files[table] = [stack.enter_context(path.open("w")) for path in paths]
        for turn in range(events // EVENTS_A_TURN):
            part = turn % PARALLELISM
            first = turn * EVENTS_A_TURN
            first_bid = first + 1 + AUCTIONS_A_TURN
            files["person"][part].write(generator.person(first))
            files["auction"][part].writelines(map(generator.auction, range(first + 1, first_bid)))
            files["bid"][part].writelines(map(generator.bid, range(first_bid, first + EVENTS_A_TURN)))
