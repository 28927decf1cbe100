"""The operators that rest on a learned model."""

from itertools import groupby

from perform.derive.chance import ChoiceKey, nth, salt_of, within
from perform.derive.compiler.literals import fixed_motif
from perform.derive.library import STAGE_TASTE
from perform.derive.limits import LONGEST_HARMONIZED, MOST_DRAWS, Fault
from perform.derive.operators.registry import OperatorUse, operator
from perform.derive.operators.stages import OnsetStage
from perform.derive.players.structure import branch
from perform.derive.requests import Harmonization
from perform.derive.runtime.context import Context
from perform.derive.runtime.drawing import draw_whole
from perform.derive.runtime.emit import play_motif
from perform.derive.runtime.line import Improvised, Line, Locals, Player
from perform.derive.runtime.motif import Motif
from perform.derive.runtime.tone import SOUNDS, Tone, height
from perform.derive.timeline import Parts
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided
from perform.music.key import MusicalKey
from perform.music.notes import START, Figure, FigureNote

UNDER_PARTS = ("alto", "tenor", "bass")


def _top_line(motif: Motif) -> list[Tone]:
    pitched = (tone for tone in motif.tones if tone[3].pitched)
    return [max(chord, key=height) for _, chord in groupby(pitched, START)]


@operator
def harmonize(use: OperatorUse) -> Player:
    """Add three parts under the item's top line.

    The parts are a branch, which joins in when it can, so the melody need not wait for them.

    It waits only under an operator that has to see each chord whole.
    """
    requests, site = use.learned.requests, use.site

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        args = (context, local, place)
        return draw_whole(line, site, use.item.play, *args, sound, *args)

    def sound(line: Line, motif: Motif, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if not (top := _top_line(motif)):
            return play_motif(line, context, motif, 0)
        unit, mark = motif.shape.unit, top[0][3]
        if max(len(top), beats := divided(motif.extent, unit)) > LONGEST_HARMONIZED:
            raise Fault(site, f"{use.row.name} takes at most {LONGEST_HARMONIZED:,} notes or beats")
        melody = tuple(
            FigureNote(divided(at, unit), divided(length, unit), midi[pitch], velocity)
            for at, length, pitch, each, _ in top
            for midi, _, velocity, _ in [SOUNDS[each]]
        )
        setting = requests.setting(line, context, mark.key)
        request = Harmonization(within(place, use.salt), beats, setting, melody)
        asked = (context, request, line.time, mark.traits.voice)
        if context.stage and any(isinstance(each, OnsetStage) for each in context.stage.onward()):
            return line.pause(accompany, *asked, motif)
        under = branch(site, lambda line, *_: line.pause(accompany, *asked, None))
        if under(line, context, local, place):
            return line.pause(play_motif, context, motif, 0)
        return play_motif(line, context, motif, 0)

    def accompany(
        line: Line,
        context: Context,
        request: Harmonization,
        start: Ticks,
        voice: int | None,
        melody: Motif | None,
    ) -> bool:
        again = (accompany, context, request, start, voice, melody)
        end = start + context.ticks(request.beats)
        parts = requests.ask(line, site, request, salt_of(request), end)
        if parts is None and not requests.gives_up(line, site):
            return line.stall(*again)
        if parts is None and not (melody or line.scope.depth) and line.time + TICKS_PER_BEAT < end:
            line.time += TICKS_PER_BEAT
            return line.pause(*again)
        missed, line.time = divided(line.time - start, context.shape.unit), start
        parts = tuple(tuple(note for note in notes if note.beat >= missed) for notes in parts or ())
        under = voiced(parts, request.setting.key, voice)
        if melody is None:
            return use.learned.sound(line, context, under, 0)
        whole = melody.varied([*melody.tones, *under.fit(melody.shape).tones], melody.length)
        return play_motif(line, context, whole, 0)

    def voiced(parts: Parts, key: MusicalKey, melody_voice: int | None) -> Motif:
        motifs = [fixed_motif(Figure(notes, 0), key, site) for notes in parts or [()]]
        tones = [
            (at, length, pitch, mark.but(voice=use.voices.get(name, melody_voice)), origin)
            for name, motif in zip(UNDER_PARTS, motifs, strict=False)
            for at, length, pitch, mark, origin in motif.tones
        ]
        return motifs[0].varied(tones, 0)

    return play


@operator
def best(use: OperatorUse, draws: Exact, taste: str = STAGE_TASTE) -> Player:
    """Draw the item so many times, and play the draw that a taste gives the lowest cost."""
    count = max(1, draws // 1)
    if count > MOST_DRAWS:
        raise Fault(use.site, f"{use.row.name} takes at most {MOST_DRAWS:,} draws")
    controls = use.learned.controls

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        ticket = within(place, use.salt)
        judge = controls.taste(taste, line.now) or use.learned.library.tastes.get(taste)
        # Catching up after a save, what is long past is not worth judging again.
        known = controls.winners.get(ticket) if line.scope.output.is_long_past(line.now) else None
        entrants = iter([known] if known is not None else range(count if judge else 1))
        before = line.cursor, line.improvised
        leader: tuple[tuple[float, ...], int, Motif, int, Improvised] | None = None

        def draw(line: Line) -> bool:
            if (number := next(entrants, None)) is not None:
                line.cursor, line.improvised = before
                args = (context, local, nth(ticket, number))
                return draw_whole(line, use.site, use.item.play, *args, weigh, number)
            assert leader
            _, number, motif, line.cursor, line.improvised = leader
            controls.log_winner(line.now, ticket, number)
            return play_motif(line, context, motif, 0)

        def weigh(line: Line, motif: Motif, number: int) -> bool:
            nonlocal leader
            top = _top_line(motif)
            pitches = [mark.key.midi[pitch] for _, _, pitch, mark, _ in top]
            key = top[0][3].key if top else context.shape.key
            cost = judge.cost(pitches, key) if judge else ()
            if leader is None or cost < leader[0]:
                leader = cost, number, motif, line.cursor, line.improvised
            return line.pause(draw)

        return draw(line)

    return play
