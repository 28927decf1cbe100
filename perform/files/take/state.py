"""The rows of a take that a performance can go on from: its state, phrases and marks."""

# ruff: noqa: PTH111  # these paths are strings, and "" must stay ""
import os
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import expanduser
from typing import Any, NamedTuple, get_args

from perform.derive.chance import PLACE_MASK
from perform.derive.timeline import Hold, Move
from perform.errors import PerformError
from perform.files.learned.style import read_phrase
from perform.files.learned.taste import taste_fields, taste_of
from perform.files.patch.schema import Mode
from perform.files.take.format import DAMAGE, number, within
from perform.files.take.lines import TakeRow
from perform.language.items import parse_key
from perform.models.taste.constraints import NAMES
from perform.models.taste.marks import Marks
from perform.music.key import MOST_TRANSPOSED, KeyChange
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, LearnedPhrase, Role

_LARGEST = 1e12


class PieceState(NamedTuple):
    """A piece's seed, and the moves and the key that make it differ from its text and its patch."""

    seed: int
    moves: list[Move]
    key: KeyChange = KeyChange()


class PerformerState(NamedTuple):
    """How the performer has left things. Paths are absolute, and "" is the continuator alone."""

    set_list: list[str]
    place: int
    current: str
    pieces: dict[str, PieceState]
    settings: dict[str, float]
    """Those of Perform's own that have been moved, such as the tempo."""
    mode: Mode | None
    muted: list[str]
    soloed: list[str]
    scene: str | None
    holds: list[Hold]
    copy: str | None
    """The copy of the grammar that plays in its place."""
    role: Role | None = None


def state_row(state: PerformerState) -> TakeRow:
    """Return the row that stores a performer's state.

    Takes are shared, so the home folder, which names the user, is written as ``~``.
    """
    pieces = {
        _from_home(path): {
            "seed": seed,
            "moves": [[m.name, str(m.value), m.edition] for m in moves],
        }
        | ({"key": key.key and str(key.key), "transpose": key.semitones} if any(key) else {})
        for path, (seed, moves, key) in state.pieces.items()
    }
    changed = {
        "set_list": list(map(_from_home, state.set_list)),
        "current": _from_home(state.current),
        "pieces": pieces,
        "holds": [hold[1:] for hold in state.holds],
        "copy": state.copy and _from_home(state.copy),
    }
    fields = state._asdict() | changed
    return ["state", {name: each for name, each in fields.items() if each or name != "role"}]


def _from_home(path: str) -> str:
    home = expanduser(f"~{os.sep}")
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def read_state(row: TakeRow) -> PerformerState:
    """Return the state in a ``state`` row, checked."""
    with _checked("state"):
        fields = row[1]
        if (mode := fields["mode"]) not in (None, *get_args(Mode)):
            raise ValueError(mode)
        return PerformerState(
            set_list=list(map(expanduser, fields["set_list"])),
            place=int(fields["place"]),
            current=expanduser(fields["current"]),
            pieces={expanduser(path): _read_piece(each) for path, each in fields["pieces"].items()},
            settings={name: float(value) for name, value in fields["settings"].items()},
            mode=mode,
            muted=list(map(str, fields["muted"])),
            soloed=list(map(str, fields["soloed"])),
            scene=fields["scene"] and str(fields["scene"]),
            holds=[
                Hold(0, str(target), str(voice), within(place, 0, PLACE_MASK))
                for target, voice, place in fields["holds"]
            ],
            role=fields["role"] if fields.get("role") in get_args(Role) else None,
            copy=fields["copy"] and expanduser(fields["copy"]),
        )


def _read_piece(fields: dict[str, Any]) -> PieceState:
    moves = [Move(0, str(name), number(value), edition) for name, value, edition in fields["moves"]]
    key, semitones = fields.get("key"), fields.get("transpose", 0)
    change = KeyChange(key and parse_key(key), within(semitones, -MOST_TRANSPOSED, MOST_TRANSPOSED))
    return PieceState(int(fields["seed"]), moves, change)


def phrase_row(learned: LearnedPhrase) -> TakeRow:
    """Return the row that stores a phrase that the continuator learned."""
    return ["phrase", learned.phrase.notes, learned.barline, learned.tempo]


def read_phrase_row(row: Any) -> LearnedPhrase:
    """Return the phrase in a ``phrase`` row, checked."""
    with _checked("phrase"):
        _, notes, barline, tempo = row
        phrase = read_phrase({"tempo": None, "notes": notes})
        barline = within(barline, -_LARGEST, phrase.notes[0].start, (int, float))
        return LearnedPhrase(phrase, barline, min(FASTEST_TEMPO, max(SLOWEST_TEMPO, float(tempo))))


def marks_row(file: str, marks: Marks, is_saved: bool) -> TakeRow:
    """Return the row that stores a taste and the phrases marked good and bad.

    `file` is the taste's own, or "" for the stage's.
    """
    taste = taste_fields(marks.taste)
    return ["marks", _from_home(file), is_saved, taste, marks.good, marks.bad, marks.heard]


def read_marks(row: TakeRow) -> Marks:
    """Return the marks in a ``marks`` row.

    Phrases that were scored by another list of constraints are left out.
    """
    with _checked("marks"):
        groups = (
            tuple(
                tuple(within(each, 0, _LARGEST, (int, float)) for each in faults)
                for faults in group
                if len(faults) == len(NAMES)
            )
            for group in row[4:7]
        )
        return Marks(taste_of(row[3]), *groups)


@contextmanager
def _checked(kind: str) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, PerformError):
        raise PerformError(f'a "{kind}" row of the take is damaged') from None
