"""What HTTP play needs from the other nodes. A caller's next request may come to any node."""

import math

from gameserver.adapters.protocol2.awake_rooms import Sighting
from gameserver.adapters.session import Session


class OtherNodes:
    """These are the answers for a server that runs alone. A cluster's node has a subclass that asks."""

    def arm_poll(self, poll: Session, seconds: float) -> None:
        """As `Lookout.arm`."""

    def end_poll(self, poll: Session) -> None:
        """As `Lookout.end`."""

    async def look(self, account: int, *, documents: bool) -> list[Sighting]:
        """As `Lookout.look`. A node that cannot answer is left out."""
        return []

    async def has_search(self, account: int) -> bool:
        """Raises `Rejected` if none has said so, and one cannot answer."""
        return False

    async def stop_search(self, account: int) -> bool:
        """Whether one had a search to stop. Raises `Rejected` as `has_search` does."""
        return False

    async def idle_seconds(self, account: int) -> float:
        """Since the account's last request on any that answers."""
        return math.inf
