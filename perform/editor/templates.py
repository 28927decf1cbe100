"""Small grammars to start a new piece from."""

from pathlib import Path

from perform.editor.buffer import EditBuffer, grammar_path
from perform.errors import PerformError
from perform.files.paths import find_piece

TEMPLATES = {
    "A tune over a bass": """\
# Change anything and save: it is heard from the next barline.
title "A new piece"
tempo 100
key D dorian

voice lead instrument=flute
voice bass instrument=cello

knob daring = 0.3

Piece -> loop (Tune & Bass Bass)

# Numbers are steps of the scale. One alternative is drawn each time, by its @weight.
Tune  -> $motif = Motif  $motif Vary $motif
Motif -> 1 5 (4 3)/2 2     @3
       | (1 2 3 4)/2 5*2   @2
       | 5 (8 7)/2 5 r     @1
Vary  -> transpose(2) | reverse | octave(1) invert @daring

Bass  -> voice(bass) octave(-2) (1*4 @2 | 1*2 5*2)
""",
    "A beat": """\
# Drums have names. euclid(k, n) spreads k strokes evenly over n.
title "A new beat"
tempo 116

knob busy = 7 in 0..16

Piece -> loop (Kick & Snare & Hats)
Kick  -> kick r kick r @3 | euclid(3, 8) kick/2
Snare -> r snare r snare @3 | r snare r (snare snare)/2
Hats  -> velocity(60) euclid(busy, 16) (hat @7 | open-hat)/4
""",
    "A figure over chords": """\
# Under `over`, 1 3 5 8 are the tones of the chord of the moment.
title "New changes"
tempo 88
key C major

voice harp instrument=harp
voice bass instrument=cello

Piece  -> loop Verse
Verse  -> $chords = Chords  over($chords) repeat(4) (Figure & Bass)
Chords -> ("I" "vi" "IV" "V")*4 @2 | ("I" "IV" "ii" "V")*4
Figure -> (1 3 5 8 10 8 5 3)/2 @2 | (1 5 8 5 3 5 8 5)/2
Bass   -> voice(bass) octave(-2) (1*4 | 1*2 5*2)
""",
    "An L-system": """\
# => rules rewrite every symbol at once. + and - move a step, until the closing brace.
title "A new growth"
tempo 108
key A minor-pentatonic

voice bells instrument=vibraphone

knob depth = 3 in 1..5

Piece -> loop grow(depth) N
N => N {+ N + N} N | N {- N} N N
N -> 1/2 @5 | r/2
""",
}
FIRST_TEMPLATE = next(iter(TEMPLATES.values()))


def find_or_create(name: str) -> Path:
    """Return the piece of that name, or else write a new file with the first template in it."""
    try:
        return find_piece(name)
    except PerformError:
        path = grammar_path(name)
        if path.suffix.lower() != ".grammar" or Path(name).is_dir():
            raise
    EditBuffer(text=FIRST_TEMPLATE, recovers=False).save(path)
    return path
