"""Music from outside the grammar: ``$heard``, `answer` and `motif`."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple, Protocol

from perform.derive.chance import Place, nth, salt_of, within
from perform.derive.context import Binding, Context
from perform.derive.harmony import chords_ahead
from perform.derive.line import Line, Locals, Player
from perform.derive.marks import AS_WRITTEN, DEFAULT_VELOCITY, MARKS, Tone, Traits
from perform.derive.motif import SHAPES, Motif
from perform.derive.players import Sounder, nothing
from perform.derive.timeline import Controls, Heard
from perform.derive.trace import Site
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided, to_ticks
from perform.music.key import Key
from perform.music.memo import Memo
from perform.music.playing import PitchClasses
from perform.music.score import Figure

LONGEST_ANSWER = 256
_MOST_CHORDS = 256


class Question(NamedTuple):
    """A wish for so many beats in a key, and on chords given as a beat and its pitch classes."""

    beats: Exact
    key: Key
    chords: tuple[tuple[Exact, PitchClasses | None], ...] = ()


class Models(Protocol):
    """The one way in which learned music reaches a derivation."""

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """A reply that is to sound `at`, or `None` to be asked again while other lines go on."""


def _motif(figure: Figure, key: Key, site: Site) -> Motif:
    """Pitches are fixed. Dynamics are accents, so that a `velocity` outside can still lift them."""
    flat = key.signature()[0] < 0
    tones: list[Tone] = []
    for beat, length, pitch, velocity, is_drum in figure.notes:
        accent = velocity - DEFAULT_VELOCITY
        traits = Traits("drum", pitch, accent=accent) if is_drum else Traits("fixed", accent=accent)
        spelled = 0 if is_drum else AS_WRITTEN.spell(pitch, flat)
        tones.append((to_ticks(beat), to_ticks(length), spelled, MARKS[traits], site))
    return Motif(tones, to_ticks(figure.beats), SHAPES[TICKS_PER_BEAT, AS_WRITTEN, 1], False)


class Learned:
    def __init__(
        self,
        controls: Controls,
        motifs: Mapping[str, Figure],
        models: Models | None,
        sound: Sounder,
    ) -> None:
        self._controls = controls
        self._motifs = motifs
        self._models = models
        self._sound = sound
        self._heard = Memo[tuple[int, Key, Site], Binding](self._bind_heard, most=16)

    def _bind_heard(self, asked: tuple[int, Key, Site]) -> Binding:
        count, key, site = asked
        heard: Heard = self._controls.heard[count]
        return Binding(_motif(heard.figure, key, site), heard.began)

    def binding(self, line: Line, context: Context, name: str, site: Site) -> Binding:
        """What ``$name`` stands for. Only ``$heard`` can be unbound."""
        bound = context.bindings.get(name)
        return bound or self._heard[self._controls.heard_by(line.now), context.shape.key, site]

    def recall(self, name: str, site: Site) -> Player:
        def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
            motif = self.binding(line, context, name, site).motif
            return self._sound(line, context, motif, line.cursor)

        return play

    def motif(self, site: Site, file: str) -> Player:
        in_key = Memo[Key, Motif](lambda key: _motif(self._motifs[file], key, site))
        return lambda line, context, local, place: self._sound(
            line, context, in_key[context.shape.key], line.cursor
        )

    def answer(self, site: Site, salt: int, beats: Exact, chords: str | None = None) -> Player:
        controls, of_length = self._controls, salt_of(str(beats))

        def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
            phrases, key = controls.heard_by(line.now), context.shape.key
            question = Question(min(beats, LONGEST_ANSWER), key, harmony(line, context))
            ticket = nth(within(within(place, salt), of_length), phrases)
            reply = controls.replies.get(ticket)
            if reply is None and self._models:
                reply = self._models.answer(question, line.now)
                if not phrases:
                    reply = None  # it was asked only so that it can have the next one ready
                elif reply is None:
                    line.scope.output.stalled = True
                    return line.pause(play, context, local, place)
                else:
                    controls.log_reply(line.now, ticket, reply)
            motif = _motif(Figure(reply.notes if reply else (), beats), key, site)
            return self._sound(line, context, motif, line.cursor)

        def harmony(line: Line, context: Context) -> tuple[tuple[Exact, PitchClasses | None], ...]:
            if chords is None:
                return ()
            bound, length = self.binding(line, context, chords, site), context.ticks(beats)
            ahead = islice(chords_ahead(bound, context.shape.key, line.time, length), _MOST_CHORDS)
            return tuple((divided(offset, context.shape.unit), tones) for offset, tones in ahead)

        return play if beats > 0 else nothing
