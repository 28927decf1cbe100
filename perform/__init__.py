"""Perform: a generative composition and live-performance instrument.

The names are fetched when first used, so that the port process starts without the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perform.api.classifying import classify as classify
    from perform.api.cross_classifying import cross_classify as cross_classify
    from perform.api.evaluating import evaluate as evaluate
    from perform.api.harmonizing import harmonize as harmonize
    from perform.api.inducing import learn_grammar as learn_grammar
    from perform.api.listening import continue_music as continue_music
    from perform.api.listening import load_style as load_style
    from perform.api.listening import save_style as save_style
    from perform.api.ngrams import ngrams as ngrams
    from perform.api.parsing import learn_weights as learn_weights
    from perform.api.parsing import parse_melody as parse_melody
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
    from perform.api.styles import learn_style as learn_style
    from perform.api.styles import surprise as surprise
    from perform.api.takes import keep as keep
    from perform.api.tasting import learn_taste as learn_taste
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
    from perform.models.transcription.hearing import Hearing as Hearing
    from perform.music.score import Note as Note

_HOMES = {
    "api.classifying": ("classify",),
    "api.cross_classifying": ("cross_classify",),
    "api.evaluating": ("evaluate",),
    "api.harmonizing": ("harmonize",),
    "api.inducing": ("learn_grammar",),
    "api.listening": ("continue_music", "load_style", "save_style"),
    "api.ngrams": ("ngrams",),
    "api.parsing": ("learn_weights", "parse_melody"),
    "api.piece": ("Piece", "load", "parse"),
    "api.reading": ("read",),
    "api.rendering": ("render",),
    "api.rendition": ("Rendering",),
    "api.reports": ("check", "expand", "shipped_pieces"),
    "api.seeds": ("render_seeds",),
    "api.styles": ("learn_style", "surprise"),
    "api.takes": ("keep",),
    "api.tasting": ("learn_taste",),
    "errors": ("PerformError",),
    "files.take_folder": ("takes",),
    "language.source": ("GrammarError",),
    "live.client": ("Performance",),
    "live.headless": ("play",),
    "live.messages": ("Do", "Key", "Plan", "Set", "Sweep"),
    "live.port.systems": ("list_ports",),
    "models.continuator": ("Manner",),
    "models.transcription.hearing": ("Hearing",),
    "music.score": ("Note",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"perform.{home}"), name)
    raise AttributeError(f"module 'perform' has no attribute {name!r}")
