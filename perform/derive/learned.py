"""Music from outside the grammar: ``$heard``, `answer`, `motif` and `improvise`."""

from itertools import islice
from typing import Any, NamedTuple, Protocol

from perform.derive.chance import Place, nth, salt_of, within
from perform.derive.commissions import Commissions
from perform.derive.context import Binding, Context
from perform.derive.harmony import chords_ahead
from perform.derive.improvising import improviser
from perform.derive.library import Library
from perform.derive.line import Line, Locals, Player
from perform.derive.literals import fixed_motif
from perform.derive.motif import Motif
from perform.derive.players import Sounder, nothing
from perform.derive.timeline import Controls, Heard
from perform.derive.trace import Site
from perform.music.beat import Exact, Ticks, divided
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
    """How the continuator reaches a derivation."""

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """A reply that is to sound `at`, or `None` to be asked again while other lines go on."""


class Learned:
    def __init__(
        self,
        controls: Controls,
        library: Library,
        models: Models | None,
        commissions: Commissions,
        sound: Sounder,
    ) -> None:
        self.controls = controls
        self.library = library
        self.commissions = commissions
        self._models = models
        self.sound = sound
        self._heard = Memo[tuple[int, Key, Site], Binding](self._bind_heard, most=16)

    def _bind_heard(self, asked: tuple[int, Key, Site]) -> Binding:
        count, key, site = asked
        heard: Heard = self.controls.heard[count]
        return Binding(fixed_motif(heard.figure, key, site), heard.began)

    def binding(self, line: Line, context: Context, name: str, site: Site) -> Binding:
        """What ``$name`` stands for. Only ``$heard`` can be unbound."""
        bound = context.bindings.get(name)
        return bound or self._heard[self.controls.heard_by(line.now), context.shape.key, site]

    def recall(self, name: str, site: Site) -> Player:
        def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
            motif = self.binding(line, context, name, site).motif
            return self.sound(line, context, motif, line.cursor)

        return play

    def item(self, word: str, site: Site, salt: int, *arguments: Any) -> Player:
        if word == "improvise":
            file, beats = arguments
            style = self.library.styles[file]
            return improviser(self.commissions, self.sound, site, salt, style, beats)
        if word == "answer":
            return self._answer(site, salt, *arguments)
        return self._motif(site, *arguments)

    def _motif(self, site: Site, file: str) -> Player:
        in_key = Memo[Key, Motif](lambda key: fixed_motif(self.library.motifs[file], key, site))
        return lambda line, context, local, place: self.sound(
            line, context, in_key[context.shape.key], line.cursor
        )

    def _answer(self, site: Site, salt: int, beats: Exact, chords: str | None = None) -> Player:
        controls, of_length = self.controls, salt_of(str(beats))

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
                    return line.stall(play, context, local, place)
                else:
                    controls.log_reply(line.now, ticket, reply)
            motif = fixed_motif(Figure(reply.notes if reply else (), beats), key, site)
            return self.sound(line, context, motif, line.cursor)

        def harmony(line: Line, context: Context) -> tuple[tuple[Exact, PitchClasses | None], ...]:
            if chords is None:
                return ()
            bound, length = self.binding(line, context, chords, site), context.ticks(beats)
            ahead = islice(chords_ahead(bound, context.shape.key, line.time, length), _MOST_CHORDS)
            return tuple((divided(offset, context.shape.unit), tones) for offset, tones in ahead)

        return play if beats > 0 else nothing
