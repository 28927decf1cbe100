"""Describes the performance for a screen."""

from typing import TYPE_CHECKING

from perform.live.messages import PartnerState, Snapshot, VoiceState
from perform.music.beat import float_beats
from perform.piece.actions import OWN_SETTINGS

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor


def snapshot(conductor: "Conductor", now: float) -> Snapshot:
    music, programme, commands = conductor.music, conductor.programme, conductor.commands
    piece, reading, partner = music.piece, music.stand.current, conductor.duet.partner
    wiring, muted = music.rig.wiring, music.mixer.muted
    named = {name: commands.value(name) for name in (*OWN_SETTINGS, *piece.grammar.knobs)}
    pending = {
        "seed" if music.latest[0] is piece else "text": music.stand.is_awaiting,
        "next piece": programme.cued is not None,
        "end": conductor.running.is_ending,
        "audition": conductor.auditions.until is not None,
    }
    return Snapshot(
        title=piece.heading.title,
        key=str(piece.heading.key),
        meter=(*piece.heading.meter,),
        first_barline=float_beats(reading.start),
        seed=reading.seed,
        beats=music.beats,
        clock=wiring.clock_source,
        output=music.wired.outputs.get(music.rig.output, music.rig.output),
        inputs=tuple(music.wired.inputs.values()),
        voices=tuple(
            VoiceState(
                name,
                port,
                channel,
                port in music.wired.outputs,
                name in muted,
                name in music.mixer.soloed,
            )
            for name, channel, _ in music.rig.heading.voices
            for port in [wiring.routes[name].port]
        ),
        values={name: value for name, value in named.items() if value is not None}
        | music.desk.moved(music.stand.frontier),
        held=tuple(dict.fromkeys(target for target, _ in music.desk.holds)),
        scenes=tuple(piece.patch.scenes),
        scene=commands.scene,
        controls={str(trigger): each.target for trigger, each in music.controls.items()},
        learning=commands.learning,
        pending=tuple(name for name, is_pending in pending.items() if is_pending),
        broken_save=programme.broken_save,
        partner=PartnerState(
            partner.settings.mode, partner.state(now), partner.phrases, conductor.duet.notes_learned
        ),
        set_list=tuple(path.stem for path in programme.set_list),
        place_in_set=programme.place,
    )
