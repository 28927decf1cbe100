"""Music that is ready to be read as notes or written to a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from perform.api.writing import Colour, Destination, Garden, write
from perform.music.beat import to_beats
from perform.music.memo import Memo
from perform.music.score import Heading, Note, Passage


class Rendering:
    """What one seed gave. `remarks` say what the user should know, such as that it was cut.

    A recording cannot be made again, so writing one keeps the old file under a numbered name.
    """

    def __init__(
        self,
        heading: Heading,
        seed: int,
        derive: Callable[[Callable[[str], object]], Iterable[Passage]],
        inputs: tuple[Path, ...],
        garden: Garden = list,
        is_recording: bool = False,
    ) -> None:
        self.heading = heading
        self.seed = seed
        self.remarks: list[str] = []
        self._derive = derive
        self._inputs = inputs
        self._garden = garden
        self._is_recording = is_recording

    def passages(self) -> Iterator[Passage]:
        """The music in the engine's own form. It is derived anew each time, and never kept."""
        self.remarks.clear()
        yield from self._derive(self.remarks.append)

    @cached_property
    def notes(self) -> list[Note]:
        """Every note, in time order, as written: swing acts only on MIDI and sound."""
        voices, beats = self.heading.voices, Memo(to_beats)
        return [
            Note(beats[start], beats[length], pitch, velocity, *voices[voice][:2], origin.rule)
            for passage in self.passages()
            for start, voice, pitch, length, velocity, origin, _ in passage.events
        ]

    def write(
        self,
        out: Destination,
        soundfont: Path | None = None,
        *,
        colour: Colour = "voice",
        plant: bool = True,
    ) -> None:
        """Write MIDI, a score, sound, a picture or JSON lines, whole or not at all.

        A picture is coloured by voice or by rule, and shows the `plant` of a piece that branches.
        """
        garden = self._garden if plant else list
        keep_old = self.remarks.append if self._is_recording else None
        lost = write(
            out, self.heading, self.passages(), self._inputs, soundfont, colour, garden, keep_old
        )
        self.remarks += lost
