"""Perform: a generative composition and live-performance instrument.

The names are fetched when first used, so that the port process starts without the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perform.api.listening import continue_music as continue_music
    from perform.api.listening import load_style as load_style
    from perform.api.listening import save_style as save_style
    from perform.api.piece import Piece as Piece
    from perform.api.piece import load as load
    from perform.api.piece import parse as parse
    from perform.api.reading import read as read
    from perform.api.rendering import render as render
    from perform.api.rendition import Rendering as Rendering
    from perform.api.reports import check as check
    from perform.api.reports import expand as expand
    from perform.api.reports import shipped_pieces as shipped_pieces
    from perform.api.seeds import render_seeds as render_seeds
    from perform.api.takes import keep as keep
    from perform.errors import PerformError as PerformError
    from perform.files.take_folder import takes as takes
    from perform.language.source import GrammarError as GrammarError
    from perform.live.client import Performance as Performance
    from perform.live.headless import play as play
    from perform.live.messages import Do as Do
    from perform.live.messages import Key as Key
    from perform.live.messages import Plan as Plan
    from perform.live.messages import Set as Set
    from perform.live.messages import Sweep as Sweep
    from perform.live.port.systems import list_ports as list_ports
    from perform.models.continuator import Manner as Manner
    from perform.music.score import Note as Note

_HOMES = {
    "api.listening": ("continue_music", "load_style", "save_style"),
    "api.reading": ("read",),
    "api.styles": ("learn_style", "surprise"),
    "api.ngrams": ("ngrams",),
    "api.evaluating": ("evaluate",),
    "api.classifying": ("classify", "cross_classify"),
    "api.harmonizing": ("harmonize",),
    "api.inducing": ("learn_grammar",),
    "api.parsing": ("learn_weights", "parse_melody"),
    "api.tasting": ("learn_taste",),
    "models.transcription.hearing": ("Hearing",),
    "api.piece": ("Piece", "load", "parse"),
    "api.rendering": ("render",),
    "api.seeds": ("render_seeds",),
    "api.rendition": ("Rendering",),
    "api.reports": ("check", "expand", "shipped_pieces"),
    "api.takes": ("keep",),
    "files.take_folder": ("takes",),
    "live.client": ("Performance",),
    "live.headless": ("play",),
    "live.messages": ("Do", "Key", "Plan", "Set", "Sweep"),
    "live.port.systems": ("list_ports",),
    "errors": ("PerformError",),
    "language.source": ("GrammarError",),
    "models.continuator": ("Manner",),
    "music.score": ("Note",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"perform.{home}"), name)
    raise AttributeError(f"module 'perform' has no attribute {name!r}")
