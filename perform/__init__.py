"""Perform: a generative composition and live-performance instrument.

The names are fetched when first used, so that the port process starts without the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perform.api.check import check as check
    from perform.api.check import expand as expand
    from perform.api.check import shipped_pieces as shipped_pieces
    from perform.api.classify import classify as classify
    from perform.api.continuation import continue_music as continue_music
    from perform.api.cross_classify import cross_classify as cross_classify
    from perform.api.evaluate import evaluate as evaluate
    from perform.api.grammars import learn_grammar as learn_grammar
    from perform.api.harmonize import harmonize as harmonize
    from perform.api.ngrams import ngrams as ngrams
    from perform.api.parse import learn_weights as learn_weights
    from perform.api.parse import parse_melody as parse_melody
    from perform.api.render import Rendering as Rendering
    from perform.api.render import render as render
    from perform.api.seeds import render_seeds as render_seeds
    from perform.api.styles import learn_style as learn_style
    from perform.api.styles import surprise as surprise
    from perform.api.takes import keep as keep
    from perform.api.tastes import learn_taste as learn_taste
    from perform.errors import PerformError as PerformError
    from perform.files.read.music import read as read
    from perform.files.take.folder import takes as takes
    from perform.language.source import GrammarError as GrammarError
    from perform.live.client import Performance as Performance
    from perform.live.headless import play as play
    from perform.live.messages import Do as Do
    from perform.live.messages import Key as Key
    from perform.live.messages import Plan as Plan
    from perform.live.messages import Set as Set
    from perform.live.messages import Sweep as Sweep
    from perform.live.port.backends.systems import list_ports as list_ports
    from perform.models.continuator.continuator import Manner as Manner
    from perform.models.transcription.hearing import Hearing as Hearing
    from perform.music.notes import Note as Note
    from perform.piece.piece import Piece as Piece
    from perform.piece.piece import load as load
    from perform.piece.piece import parse as parse
    from perform.runners.continuator import load_style as load_style
    from perform.runners.continuator import save_style as save_style

_HOMES = {
    "api.check": ("check", "expand", "shipped_pieces"),
    "api.classify": ("classify",),
    "api.continuation": ("continue_music",),
    "api.cross_classify": ("cross_classify",),
    "api.evaluate": ("evaluate",),
    "api.grammars": ("learn_grammar",),
    "api.harmonize": ("harmonize",),
    "api.ngrams": ("ngrams",),
    "api.parse": ("learn_weights", "parse_melody"),
    "api.render": ("Rendering", "render"),
    "api.seeds": ("render_seeds",),
    "api.styles": ("learn_style", "surprise"),
    "api.takes": ("keep",),
    "api.tastes": ("learn_taste",),
    "errors": ("PerformError",),
    "files.read.music": ("read",),
    "files.take.folder": ("takes",),
    "language.source": ("GrammarError",),
    "live.client": ("Performance",),
    "live.headless": ("play",),
    "live.messages": ("Do", "Key", "Plan", "Set", "Sweep"),
    "live.port.backends.systems": ("list_ports",),
    "models.continuator.continuator": ("Manner",),
    "models.transcription.hearing": ("Hearing",),
    "music.notes": ("Note",),
    "piece.piece": ("Piece", "load", "parse"),
    "runners.continuator": ("load_style", "save_style"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"perform.{home}"), name)
    raise AttributeError(f"module 'perform' has no attribute {name!r}")
