"""Works out the wiring (ports, channels, clock) from a piece, its patch and the plan."""

from typing import NamedTuple

from perform.errors import PerformError
from perform.files.patch.consent import LINK
from perform.files.patch.schema import Assignment, Trigger, VoicePatch
from perform.live.messages import Plan
from perform.live.network import refused
from perform.live.port import protocol
from perform.music.bars import BarGrid
from perform.music.beat import float_beats
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import DRUM_VOICE, PLAYER, Heading, drums_of
from perform.piece.actions import PASS, read_control
from perform.piece.guests import continuator_of, with_guests
from perform.piece.patch_check import ANSWER
from perform.piece.piece import Piece

PARTNER = "(answer)"
"""The continuator's own name at the port, so that cancelling it spares a voice that it shares."""
PARTNER_DRUMS = drums_of(PARTNER)


def audition_voice(voice: str) -> str:
    """Return the port's name for a voice's auditions, which sound while the voice is silent."""
    return f"(audition) {voice}"


class PieceWiring(NamedTuple):
    """The wiring of a piece: the `order` that sets the port process up, and what it rests on.

    `heading` has every voice that can sound, `output` is the port of those with none of their own,
    and `answers_in` names the continuator's.
    """

    heading: Heading
    order: protocol.Wiring
    output: str
    answers_in: str


def wiring_for(piece: Piece, plan: Plan, controls: dict[Trigger, Assignment]) -> PieceWiring:
    """Return the wiring for a piece. What the plan gives wins over the patch."""
    patch = piece.patch
    output = plan.output or patch.output or protocol.SYNTH
    inputs = patch.inputs if plan.input is None else (plan.input,) if plan.input else ()
    answers_in = continuator_of(piece).voice or ANSWER
    heading = with_guests(piece, answers_in, PLAYER) if plan.watched or inputs else piece.heading
    routes = {}
    for name, channel, program in heading.voices:
        own = patch.voices.get(name, VoicePatch())
        port = own.port or output
        is_guest = name in (ANSWER, PLAYER) and name not in piece.grammar.declared_at
        if is_guest and port != protocol.SYNTH:
            program = own.program  # a guest leaves the sounds of somebody's synth alone
        routes[name] = protocol.Route(port, channel - 1, program, own.latency_ms)
    if plan.watched:
        routes |= {
            audition_voice(name): each._replace(program=None) for name, each in routes.items()
        }
    if answers_in in routes:
        routes[PARTNER] = routes[answers_in]._replace(program=None)
    echoes = PLAYER in routes and routes[PLAYER].port == protocol.SYNTH
    thru = patch.thru or (PLAYER if echoes else None)
    for sent_as, like in ((PARTNER, answers_in), (thru or "", thru or "")):
        if like in routes:
            channel = routes[like].channel if like == DRUM_VOICE else DRUM_CHANNEL - 1
            routes.setdefault(
                drums_of(sent_as), routes[like]._replace(channel=channel, program=None)
            )
    clock_source = plan.clock or patch.clock_source
    soundfont = plan.soundfont or patch.soundfont
    order = protocol.Wiring(
        routes,
        clock_outputs=patch.clock_outputs,
        inputs=inputs,
        clock_source="internal" if LINK in refused(plan, patch) else clock_source,
        clock_input=patch.clock_input,
        thru=thru,
        drums_thru=thru and drums_of(thru),
        passed=tuple(_passed(piece, controls)),
        claimed=tuple(
            protocol.Claim(trigger.kind, trigger.number, trigger.channel and trigger.channel - 1)
            for trigger in controls
        ),
        soundfont=str(soundfont) if soundfont else None,
        beats_per_bar=float_beats(BarGrid.played(heading).bar(0).length),
    )
    return PieceWiring(heading, order, output, answers_in)


def _passed(piece: Piece, controls: dict[Trigger, Assignment]) -> list[protocol.Passed]:
    passed = []
    for trigger, assignment in controls.items():
        try:
            action, target = read_control(piece.grammar, assignment.target)
        except PerformError:
            continue  # a save has removed it, and the user has been told
        voice, _, number = target.partition(":")
        if action == PASS and (not number or number.isdecimal()):
            passed.append(protocol.Passed(trigger.number, voice, int(number) if number else None))
    return passed
