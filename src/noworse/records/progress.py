"""How far a run has come, and who is told."""

import logging
from dataclasses import dataclass


@dataclass
class Progress:
    calls: int = 0
    """To be made in all."""
    done: int = 0
    in_batches: int = 0
    cached: int = 0
    errors: int = 0
    cost: float = 0.0
    open_ended: bool = False
    """More calls may follow, depending on the answers."""


class Watcher:
    """Told about a run as it goes. This one passes on only its warnings."""

    def say(self, message: str) -> None:
        """Something slow is about to happen."""

    def warn(self, message: str) -> None:
        """Something is so slow that even a caller from Python must be told."""
        logging.getLogger("noworse").warning(message)

    def update(self, progress: Progress) -> None:
        """Called after every call, so it must be quick."""

    def finish(self) -> None:
        """No more calls follow."""
