"""The commands that a client sends the conductor, and the reports that come back."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from perform.files.patch.schema import ClockSource, Mode
from perform.live.port.protocol import BeatMap
from perform.music.beat import Exact, nearest_tick

if TYPE_CHECKING:
    from perform.music.bars import BarGrid


class Plan(NamedTuple):
    """What to perform, and on what. What is given here wins over a patch.

    With no `pieces`, the continuator plays alone. `output` is for voices with no port of their own.
    """

    pieces: tuple[str, ...] = ()
    output: str | None = None
    input: str | None = None
    bars: int | None = None
    seed: int | None = None
    settings: dict[str, Exact | float | str] | None = None
    clock: ClockSource | None = None
    soundfont: str | None = None
    osc_in: tuple[str, int] | None = None
    osc_out: tuple[str, int] | None = None
    mode: Mode | None = None
    style: str | None = None
    save_style: str | None = None
    soundcheck: bool = False
    watched: bool = False
    """For a screen: snapshots and notes are reported, and the end of the music is not the end."""
    taste: str | None = None
    allow_network: bool = False
    """Whether a patch may use Link, and OSC beyond this computer, without having been asked for."""
    record: str | None = None
    """A file for all that was heard and played, which is written on leaving."""
    resume: str | None = None
    """A take whose seeds, moves, phrases and marks it goes on with."""


class Set(NamedTuple):
    """A command to set a knob, a weight (``Vary.2``), or one of `piece.actions.OWN_SETTINGS`."""

    name: str
    value: Exact | float | str


class Sweep(NamedTuple):
    """A command to set a value to a point of its usual range, from 0 to 1, as a fader does."""

    name: str
    position: float


class Do(NamedTuple):
    """A command to do one of `piece.actions.ACTIONS`. A switch toggles, unless `on` says."""

    action: str
    target: str = ""
    on: bool | None = None


class Key(NamedTuple):
    """A MIDI message, taken as if the player's keyboard had sent it."""

    message: bytes


class Remark(NamedTuple):
    """A message for the user. The music goes on."""

    text: str
    is_problem: bool = False


class Working(NamedTuple):
    """The progress of a model's long job, such as learning harmony on first use."""

    done: float
    total: int
    doing: str


class Text(NamedTuple):
    """The grammar that has just taken over. `path` is `None` if it is from no file."""

    text: str
    path: str | None
    edition: int


class VoiceState(NamedTuple):
    """Where one voice is sent, and whether it is heard."""

    name: str
    port: str
    channel: int
    is_connected: bool
    is_muted: bool
    is_soloed: bool


class PartnerState(NamedTuple):
    """What the continuator is doing, and how many phrases and notes it has learned."""

    mode: Mode
    doing: Literal["listening", "answering", "waiting"]
    phrases: int
    notes: int
    turn: tuple[Literal["player", "continuator"], float] | None = None
    """In `trade`, whose turn it is, and the beat at which that ends."""
    role: str = ""
    """In `accompany`, the part that it plays, if it knows yet."""
    chooses_role: bool = True


FollowingState = Literal["waiting", "following"]
"""With the player as the clock: whether the band waits for their first note, or has heard them."""


class Snapshot(NamedTuple):
    """The state of the performance. `beats.beat_at(time.perf_counter())` is the beat now.

    `values` has every knob and own setting, and those weights that differ from the text.
    """

    title: str
    key: str
    meter: tuple[int, int]
    first_barline: float
    seed: int
    beats: BeatMap
    clock: ClockSource
    following: FollowingState | None
    output: str
    inputs: tuple[str, ...]
    voices: tuple[VoiceState, ...]
    values: dict[str, Exact | float]
    held: tuple[str, ...]
    scenes: tuple[str, ...]
    scene: str | None
    controls: dict[str, str]
    learning: str | None
    pending: tuple[str, ...]
    broken_save: str | None
    partner: PartnerState
    set_list: tuple[str, ...]
    place_in_set: int
    transposition: int = 0  # semitones, which `key` includes
    chord: str = ""  # the band's or the held one, if it is known
    split: int | None = None

    @property
    def bars(self) -> "BarGrid":
        """The barlines of the text that is playing."""
        # Late, since a client and a conductor import this module before they start their child.
        from perform.music.bars import BarGrid
        from perform.music.notes import Meter

        return BarGrid.steady(Meter(*self.meter), nearest_tick(self.first_barline))


class Link(NamedTuple):
    """One step in the derivation of a note. `weight` names the alternative, if it is a rule's."""

    label: str
    at: int
    weight: str | None = None


class Sounded(NamedTuple):
    """A note that is sent or played. Offsets are into the `Text` of that `edition`.

    A note of the player's comes twice: with no length when it is struck, and again when it ends.
    """

    beat: float
    length: float
    pitch: int
    velocity: int
    voice: str
    edition: int = 0
    at: int | None = None
    chain: tuple[Link, ...] = ()


class Sounds(NamedTuple):
    """A batch of notes for a screen to show."""

    notes: tuple[Sounded, ...]


class Audition(NamedTuple):
    """A command to play notes from the next beat, in place of the piece, in a `watched` plan."""

    notes: tuple[Sounded, ...]


class Adopt(NamedTuple):
    """A command to play and watch this copy of the grammar, from the next barline.

    The place in the music and the patch stay.
    """

    path: str


class Logging(NamedTuple):
    """A report that a take, the performance's log file, has been begun at this path."""

    path: str


class Leaving(NamedTuple):
    """A report that the music is over. The next remarks say what was kept, and how to go on."""


class Ended(NamedTuple):
    """The last report. With a `problem`, it could not begin or go on, or a file or check failed."""

    problem: str | None = None


Command = Set | Sweep | Do | Key | Audition | Adopt
Report = Remark | Working | Text | Snapshot | Sounds | Logging | Leaving | Ended
