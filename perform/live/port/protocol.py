"""The messages of the port process: the conductor's orders, and the reports that come back.

Times are seconds on `time.perf_counter()`, which all processes of a machine share. Beats are
quarter notes. Channels count from 0. Orders are obeyed in the order they were sent.
A port's "lead" is how many seconds before its due time it must be given a message.
"""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # the port process must not load the reader of patches
    from perform.files.patch.schema import ClockSource

SYNTH = "synth"  # the port name of the built-in synth
VIRTUAL = "virtual"  # of a port that we make for other programs to connect to
TYPED = "typed"  # of the input that `Typed` messages come from
START_SECONDS = 0.01  # from an order to start until the earliest port sends
BATCH_SECONDS = 0.05  # the least time between two routine `Played` reports

TransportMove = Literal["start", "stop", "continue", "position"]


class Route(NamedTuple):
    """The port, channel and program of a voice. A negative latency sends it that much early."""

    port: str
    channel: int
    program: int | None = None
    latency_ms: float = 0.0


class Passed(NamedTuple):
    """A controller that goes straight from the inputs to a voice, as `becomes` if that is set."""

    controller: int
    voice: str
    becomes: int | None = None


class Claim(NamedTuple):
    """A note or a controller that works a control, and so is not echoed. `None` is any channel."""

    kind: str
    number: int
    channel: int | None = None


class Wiring(NamedTuple):
    """An order that sets all routes, inputs and clocks. It is answered by `Wired`.

    It may be sent again at any time. Ports that stay are not reopened, held notes finish, and
    queued notes follow their voice. A program is sent when it is new. What is queued for a voice
    with no route is dropped.
    """

    routes: dict[str, Route]
    clock_outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    clock_source: "ClockSource" = "internal"
    clock_input: str | None = None  # where MIDI clock comes from; by default the first input
    thru: str | None = None  # the voice that echoes the player's notes, pedals and wheels
    passed: tuple[Passed, ...] = ()
    claimed: tuple[Claim, ...] = ()
    soundfont: str | None = None
    beats_per_bar: float = 4.0  # we join an external clock at the same place in the bar
    drums_thru: str | None = None  # the voice that echoes channel 10, if it is not `thru`


class QueuedNote(NamedTuple):
    """One note. Its id comes back in `Played`."""

    id: int
    start: float
    end: float
    voice: str
    pitch: int
    velocity: int


class Control(NamedTuple):
    """A channel message other than a note, such as ``Control(4.0, "lead", 0xB0, (74, 90))``."""

    beat: float
    voice: str
    status: int
    data: tuple[int, ...]


class Tempo(NamedTuple):
    """A written tempo, the first one too. It yields to an external clock."""

    beat: float
    bpm: float


class Queue(NamedTuple):
    """An order to send these when their beats come. It may be given while the beat is stopped.

    A note that comes too late is dropped; late controls and tempos apply at once. `epoch` is
    that of the latest `Moved`: a batch that was on its way during a jump is ignored.
    """

    notes: tuple[QueuedNote, ...] = ()
    controls: tuple[Control, ...] = ()
    tempos: tuple[Tempo, ...] = ()
    epoch: int = 0


class Cancel(NamedTuple):
    """An order to forget the notes, controls, tempos and `End` queued from `beat` on.

    With `voices`, forget only their notes and controls. Held notes finish, unless it says `cut`.
    """

    beat: float
    voices: tuple[str, ...] | None = None
    cut: bool = False


class EndEarly(NamedTuple):
    """An order to end some notes, each given by its id and a beat. One yet to start is dropped."""

    notes: tuple[tuple[int, float], ...]


class Start(NamedTuple):
    """An order to run from `beat`, keeping the queue: send the first `Queue` before this.

    The beat falls a moment later, so that early ports are on time. With Link it falls at its
    place in the session's bar. With MIDI clock we stand there until the external clock starts.

    `was` is the last map of a port process that we replace. If that was running, a MIDI clock
    has started already, and we come in on its next pulse, at the beat which the map gives it.
    """

    beat: float = 0.0
    was: "BeatMap | None" = None


class StartOnNote(NamedTuple):
    """An order to run from where we stand as soon as the player strikes a note, or no longer to.

    That note falls on the first beat, and is reported after the `BeatMap`. Any start or stop ends
    the wait.
    """

    is_on: bool


class Pause(NamedTuple):
    """An order to stop the beat and release what sounds, keeping the queue."""


class Resume(NamedTuple):
    """An order to go on after a pause. With an external clock, at the same place in its bar."""


class Stop(NamedTuple):
    """An order to release what sounds, empty the queue, stand at `beat`, and report `Stopped`."""

    beat: float = 0.0


class SetTempo(NamedTuple):
    """An order to play at `bpm`, and later written tempos in proportion. `None` is as written.

    With Link it sets the session's tempo. With MIDI clock it does nothing.
    """

    bpm: float | None


class SetPace(NamedTuple):
    """An order to play at `pace` times the written tempos, from the first note not yet sent."""

    pace: float


class Nudge(NamedTuple):
    """An order to move the beat earlier by `seconds`, or later if they are negative."""

    seconds: float


class End(NamedTuple):
    """An order to cut what sounds at `beat`, stop as `Stop(beat)` does, and report `Finished`."""

    beat: float


class Panic(NamedTuple):
    """An order to silence every channel in use and drop queued notes and controls. Time runs on.

    `keys` are the (voice, pitch) of notes that an earlier port process left sounding. Each gets a
    note-off first, since some instruments ignore All Notes Off. A missing port gets it on return.
    """

    keys: tuple[tuple[str, int], ...] = ()


class Mute(NamedTuple):
    """An order to silence exactly these voices from `beat` on, in what is held or queued too."""

    beat: float
    voices: tuple[str, ...]


class Typed(NamedTuple):
    """A MIDI message to take as if it had come from an input: the computer's keyboard, say."""

    message: bytes


class Quit(NamedTuple):
    """An order to release everything, report and exit. Closing the pipe does the same."""


class Wired(NamedTuple):
    """The state of the ports: reported after each `Wiring`, and when a port or the lead changes.

    `outputs` and `inputs` give the full name of each port found, by the name it was asked for.
    `problems` has a message for each that is missing or ambiguous, which is then waited for,
    and under "link" if Link cannot be had. `lead` is how many seconds before its beat a note
    must have arrived here. `ambiguous` names the ports that could be any of several.
    """

    outputs: dict[str, str]
    inputs: dict[str, str]
    problems: dict[str, str]
    lead: float
    ambiguous: tuple[str, ...] = ()


class BeatMap(NamedTuple):
    """A steady tempo, in which `beat` falls at `time`. It is reported when it changes.

    Just after a start, `time` is still to come.
    """

    time: float
    beat: float
    tempo: float
    running: bool

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`, which is never before the map's own."""
        if not self.running or time < self.time:
            return self.beat
        return self.beat + (time - self.time) * self.tempo / 60


class Played(NamedTuple):
    """The ids of notes that were struck, and of those cut short, each with its last beat.

    A note that was muted, late, cancelled or without a port is in neither.
    """

    struck: tuple[int, ...]
    cut: tuple[tuple[int, float], ...]


class InputMessage(NamedTuple):
    """A channel message from an input, which is named as in `Wiring.inputs`.

    When an input goes away, releases are reported for the keys and pedal it held.
    """

    time: float
    beat: float
    port: str
    message: bytes


class Moved(NamedTuple):
    """A report that an external clock has moved the transport to `beat`.

    If `epoch` is new, it jumped: the queue and any `End` are forgotten, so derive from `beat`
    at once, and put the new epoch in each `Queue`. Otherwise the queue stands.
    """

    move: TransportMove
    beat: float
    epoch: int


class Notice(NamedTuple):
    """A message for the user, such as that a port was unplugged or came back."""

    text: str


class Stopped(NamedTuple):
    """A report that a `Stop` has been obeyed, and that all sent before it has been reported."""


class Finished(NamedTuple):
    """A report that the beat of `End` has come, on the latest port too."""

    beat: float


TransportOrder = Start | StartOnNote | Pause | Resume | Stop | SetTempo | SetPace | Nudge | End
Order = Wiring | Queue | Cancel | EndEarly | TransportOrder | Panic | Mute | Typed | Quit
PortReport = Wired | BeatMap | Played | InputMessage | Moved | Notice | Stopped | Finished
