"""Reads patches, which wire a grammar to ports and controllers, and set lists of pieces."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from perform.errors import PerformError, did_you_mean
from perform.files.patch.toml_table import Table
from perform.files.paths import check_local
from perform.language.source import Source
from perform.music.general_midi import DRUMS, PROGRAMS, find_program
from perform.music.notes import Role
from perform.music.pitch import read_note

ClockSource = Literal["internal", "midi", "link", "player"]
Mode = Literal["answer", "trade", "accompany", "off"]

MEASURES = ("density", "loudness", "register")
MOST_PATIENCE = 4
"""At this `patience`, no silence ends a phrase."""

LOOPBACK = "127.0.0.1"
_TRIGGER = re.compile(r"(?:ch(\d{1,2})-)?(cc|note|program)(\d{1,3})")
_ADDRESS = re.compile(r"(?:(.+):)?(\d{1,5})")


class Trigger(NamedTuple):
    """What a performer moves or presses, or a measure of their playing. Channels count from 1."""

    kind: str
    number: int = 0
    channel: int | None = None

    def __str__(self) -> str:
        name = self.kind if self.kind in MEASURES else f"{self.kind}{self.number}"
        return f"ch{self.channel}-{name}" if self.channel else name


class Assignment(NamedTuple):
    """What a trigger does. `span` is the range of a knob or weight that a controller sweeps."""

    target: str
    span: tuple[float, float] | None = None
    jumps: bool = False


@dataclass(frozen=True)
class VoicePatch:
    """Where one voice is sent, and with what sound. `drums` maps each drum to another note."""

    port: str | None = None
    channel: int | None = None
    program: int | None = None
    keeps_sound: bool = False
    latency_ms: float = 0.0
    drums: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    """Knob values and muted voices that are recalled together, over `glide_bars`."""

    values: dict[str, float | str]
    mute: tuple[str, ...]
    glide_bars: float


@dataclass(frozen=True)
class ContinuatorPatch:
    """The settings of a patch's ``[continuator]`` table. `None` leaves the default."""

    mode: Mode = "off"
    voice: str | None = None
    on_beat: bool | None = None
    bars: int = 2
    daring: float | None = None
    length: float | None = None
    develop: float | None = None
    patience: float | None = None
    role: Role | None = None
    in_key: bool = False
    fade: float | None = None
    style: Path | None = None


@dataclass(frozen=True)
class Patch:
    """The contents of a patch file. With no `table`, it is what a bare grammar plays by."""

    table: Table | None = field(default=None, compare=False)
    grammar: str = ""
    seed: int | None = None
    values: dict[str, float | str] = field(default_factory=dict)
    output: str | None = None
    soundfont: Path | None = None
    taste: Path | None = None
    clock_source: ClockSource = "internal"
    clock_input: str | None = None
    clock_outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    thru: str | None = None
    split: int | None = None  # the lowest key of the right hand
    voices: dict[str, VoicePatch] = field(default_factory=dict)
    controls: dict[Trigger, Assignment] = field(default_factory=dict)
    continuator: ContinuatorPatch | None = None
    scenes: dict[str, Scene] = field(default_factory=dict)
    osc_in: tuple[str, int] | None = None
    osc_out: tuple[str, int] | None = None
    allowed: set[str] = field(default_factory=set)
    """The connections beyond this computer that the user has consented to. No file can set it."""

    @property
    def path(self) -> Path | None:
        """The patch's file, or `None` for a bare grammar."""
        return Path(self.table.source.name) if self.table else None


def read_address(text: str) -> tuple[str, int] | None:
    """Parse ``PORT`` or ``HOST:PORT``, or return `None`. With no host it stays on this computer."""
    match = _ADDRESS.fullmatch(text)
    if not match or not 0 < int(match[2]) < 65536:
        return None
    is_here = (match[1] or "localhost").lower() == "localhost"  # so that it is never looked up
    return LOOPBACK if is_here else match[1], int(match[2])


def read_set_list(source: Source) -> tuple[str, ...] | None:
    """Return the pieces of a set list, or `None` if the text is a patch."""
    table = Table.of(source)
    if not table.has("pieces"):
        return None
    pieces = table.texts("pieces")
    _check_local(table, "pieces")
    table.finish()
    if not pieces:
        raise table.error("pieces", "a set list needs at least one piece")
    return pieces


def read_patch(source: Source) -> Patch:
    """Parse and check the text of a patch. An error points at its place in the text."""
    top = Table.of(source)
    output, clock, player, osc = map(top.table, ("output", "clock", "input", "osc"))
    voices, scenes = top.table("voices"), top.table("scenes")
    patch = Patch(
        table=top,
        grammar=top.text("grammar") or "",
        seed=top.whole("seed"),
        values=top.table("set").numbers(),
        output=output.text("port"),
        soundfont=output.path("soundfont"),
        taste=top.path("taste"),
        clock_source=cast(ClockSource, clock.word("source", get_args(ClockSource)) or "internal"),
        clock_input=clock.text("port"),
        clock_outputs=clock.texts("send"),
        inputs=player.texts("port"),
        thru=player.text("thru"),
        split=_split(player),
        voices={name: _voice(voices.table(name)) for name in voices.names()},
        controls=_controls(top.table("controls")),
        continuator=_continuator(top.table("continuator")) if top.has("continuator") else None,
        scenes={name: _scene(scenes.table(name)) for name in scenes.names()},
        osc_in=_address(osc, "listen"),
        osc_out=_address(osc, "send"),
    )
    top.finish()
    _check_local(top, "grammar", "taste")
    _check_local(output, "soundfont")
    _check_local(top.table("continuator"), "style")
    if not patch.grammar:
        raise source.error(0, 'a patch names its grammar, as in grammar = "canon"')
    return patch


def _check_local(table: Table, *keys: str) -> None:
    for key in keys:
        for name in table.texts(key):
            try:
                check_local(name)
            except PerformError as error:
                raise table.error(key, str(error)) from None


def _voice(table: Table) -> VoicePatch:
    instrument = table.value("instrument", (str, int), 'a name, a number from 1 to 128, or "keep"')
    keeps_sound, program = instrument == "keep", None
    if isinstance(instrument, int):
        program = (table.whole("instrument", 1, 128) or 1) - 1
    elif instrument is not None and not keeps_sound:
        program = find_program(instrument)
        if program is None:
            hint = did_you_mean(instrument, PROGRAMS)
            raise table.error("instrument", f"unknown instrument {instrument}{hint}")
    drums = table.table("drums")
    return VoicePatch(
        port=table.text("port"),
        channel=table.whole("channel", 1, 16),
        program=program,
        keeps_sound=keeps_sound,
        latency_ms=table.number("latency_ms", -1000, 1000) or 0.0,
        drums={
            _note(drums, name, name): _note(drums, name, drums.value(name, (str, int), "a note"))
            for name in drums.names()
        },
    )


def _note(table: Table, key: str, written: object) -> int:
    name = str(written).lower()
    pitch = read_note(name) if name[-1:].isdigit() else None
    number = pitch.semitone if pitch else int(name) if name.isdecimal() else DRUMS.get(name, -1)
    if not 0 <= number <= 127:
        hint = did_you_mean(name, DRUMS)
        raise table.error(key, f"{written} is no drum, note name or number up to 127{hint}")
    return number


def _split(table: Table) -> int | None:
    written = table.value("split", (str, int), 'a note such as "c4"')
    return None if written is None else _note(table, "split", written)


def _controls(table: Table) -> dict[Trigger, Assignment]:
    return {_trigger(table, key): _assignment(table, key) for key in table.names()}


def _trigger(table: Table, key: str) -> Trigger:
    if key.lower() in MEASURES:
        return Trigger(key.lower())
    match = _TRIGGER.fullmatch(key.lower())
    if not match or int(match[3]) > 127 or not 1 <= int(match[1] or 1) <= 16:
        hint = did_you_mean(key, MEASURES) or (
            ": write cc74, note36 or program0 (up to 127, with ch2- before it for one channel), "
            "or density, loudness or register"
        )
        raise table.error(key, f"unknown control {key}{hint}")
    return Trigger(match[2], int(match[3]), int(match[1]) if match[1] else None)


def _assignment(table: Table, key: str) -> Assignment:
    written = table.value(key, (str, dict), 'a name, or a table such as { to = "daring" }')
    if isinstance(written, str):
        return Assignment(written)
    details = table.table(key)
    target, span = details.text("to"), details.pair("range")
    jumps = details.word("takeover", ("soft", "jump")) == "jump"
    details.finish()
    if target is None:
        raise table.error(key, f'{key} needs to say what it moves, as in to = "daring"')
    return Assignment(target, span, jumps)


def _continuator(table: Table) -> ContinuatorPatch:
    return ContinuatorPatch(
        mode=cast(Mode, table.word("mode", get_args(Mode)) or "answer"),
        voice=table.text("voice"),
        on_beat=table.value("on_beat", (bool,), "true or false"),
        bars=table.whole("bars", 1, 32) or ContinuatorPatch.bars,
        daring=table.number("daring", 0, 1),
        length=table.number("length", 0.25, 4),
        develop=table.number("develop", 0, 1),
        patience=table.number("patience", 0.5, MOST_PATIENCE),
        role=cast(Role | None, table.word("role", get_args(Role))),
        in_key=bool(table.value("in_key", (bool,), "true or false")),
        fade=table.number("fade", 1, 10_000),
        style=table.path("style"),
    )


def _scene(table: Table) -> Scene:
    glide_bars = table.number("glide_bars", 0, 1000) or 0
    return Scene(table.table("set").numbers(), table.texts("mute"), glide_bars)


def _address(table: Table, key: str) -> tuple[str, int] | None:
    wanted = 'a port such as 9000, or "HOST:PORT"'
    written = table.value(key, (str, int), wanted)
    address = read_address(str(written))
    if written is not None and address is None:
        raise table.error(key, f"{key} is {wanted}")
    return address
