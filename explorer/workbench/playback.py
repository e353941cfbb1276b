"""Which recorded step is on show."""

from dataclasses import dataclass

REPLAY_SECONDS = 4
SLOWEST_REPLAY = 3
"""Steps a second, so that a search of five steps does not take the whole time."""
LONGEST_PAUSE = 0.5
"""A hidden tab gets no frames; it carries on from where it was."""


@dataclass
class Playback:
    cursor: float = 0
    playing: bool = False
    following: bool = False
    """Whether to jump to the newest step, rather than play them in turn."""
    speed: float = 0
    """Steps a second; 0 plays the whole search in a few seconds."""

    @property
    def position(self) -> int:
        return int(self.cursor)

    def restart(self, replay: bool) -> None:
        self.cursor, self.playing, self.following = 0, True, not replay

    def advance(self, seconds: float, steps: int, finished: bool) -> None:
        if not self.playing or not steps:
            return
        speed = self.speed or max(steps / REPLAY_SECONDS, SLOWEST_REPLAY)
        moved = self.cursor + min(seconds, LONGEST_PAUSE) * speed
        self.cursor = steps - 1 if self.following else min(moved, steps - 1)
        self.playing = not (finished and self.position == steps - 1)

    def seek(self, position: int, steps: int) -> None:
        self.cursor, self.playing = max(0, min(position, steps - 1)), False

    def toggle(self, steps: int, finished: bool) -> None:
        if finished and self.position == steps - 1:
            self.restart(replay=True)
        else:
            self.playing, self.following = not self.playing, False

    def follow(self) -> None:
        self.playing = self.following = True
