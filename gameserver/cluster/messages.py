"""What nodes say to each other. Releases share a cluster during an upgrade: add fields at the end, with defaults."""

import msgspec


class About(msgspec.Struct):
    """What a node says of itself, in its row."""

    games: dict[str, int]  # each one's version
    standing: dict[str, str] = {}  # by game, the code of the standing room that it runs
    linked: bool = True  # it hears itself through the broker


class Place(msgspec.Struct, array_like=True):
    """Where a connection is, as its own node must know it in case the other is lost."""

    code: str | None = None
    watching: bool = False
    searching: bool = False
    dismissed: bool = False
    found: str | None = None
    loadout: bytes | None = None


PLACE = "@place"  # the name under which it travels among a connection's messages


class _Message(msgspec.Struct, array_like=True):
    pass


class Arrive(_Message, tag="arrive"):
    """Who is behind a connection. It goes before each event that may seat the player."""

    sid: str
    address: str
    account: int
    name: str
    profiles: dict[str, bytes]
    skills: dict[str, float]
    returns: bool
    charged: str | None
    place: Place


class Event(_Message, tag="event"):
    sid: str
    ack: int | None
    name: str
    arguments: bytes  # JSON


class Gone(_Message, tag="gone"):
    sid: str


class Deliver(_Message, tag="deliver"):
    sid: str
    messages: list[tuple[str | int, bytes | None, bool]]  # with whether each is fleeting


class Has(_Message, tag="has"):
    """Answered with whether the room is there, and whether the account has a place in it."""

    code: str
    account: int


class Strands(_Message, tag="strands"):
    """Answered with whether the account lost its connection to a room there."""

    account: int


class Depart(_Message, tag="depart"):
    """Answered, after all that the connection was owed, with its last `Place`."""

    sid: str


class ComeBack(_Message, tag="come_back"):
    """Answered with whether the connection is in its room or its queue again."""

    who: Arrive
    search: bytes  # the JSON arguments of its last `search_game`


class CatchUp(_Message, tag="catch_up"):
    """Answered once changes to accounts have been read."""


class Http(_Message, tag="http"):
    """Answered with an `HttpAnswer`."""

    method: str
    path: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes
    address: str


class HttpAnswer(msgspec.Struct, array_like=True):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


Question = Has | Strands | Depart | ComeBack | CatchUp | Http


class Ask(_Message, tag="ask"):
    number: int
    question: Question


class Answer(_Message, tag="answer"):
    number: int
    value: bytes
    refusal: str | None = None


Message = Arrive | Event | Gone | Deliver | Ask | Answer
