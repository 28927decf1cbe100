"""The grammars and tunes that the digests are made from. To edit one is to change its rows."""

CELL = "\nCell -> (1 2 3 5)/2 | 5 (4 3b)/2 @2 | (3 4 5)/3 r | 1*3/2 6,/2"

GRAMMARS = {
    "pitch": """meter 3/4
pickup 1
key Eb major
voice top instrument=oboe
voice low channel=5 instrument=cello
knob up = 2 in 0..7
S -> $c = ("I" "vi7" "V7/V" "Bb/D")*3 (repeat(2) Top & voice(low) repeat(4) Low)
Top -> transpose(up) Cell shift(-1) Cell invert Cell invert(3) Cell replace(5, 4) Cell
       key(F# dorian) Cell snap($c) Cell snap($c, 2) Cell {+ + Cell} - [8 9] Vary Cell
Low -> octave(-1) over($c) Cell range(c2, c3) Cell revoice(1) "Cm7" degree(random(-3, 4))
Vary -> same | reverse | invert transpose(1)"""
    + CELL,
    "time": """meter 7/8
key D harmonic-minor
S -> $r = (1*3/2 1/2 r/2 1) repeat(2) Line & truncate(56) loop euclid(3, 7) (kick | snare)/2
Line -> augment Cell augment(3/2) Cell diminish Cell diminish(3) Cell fit(7/2) Cell lasts(2) Cell
        skip(1/2) Cell reverse Cell rotate(1) Cell rhythm($r) Cell arpeggio(1/4) "iv7"*2
        tie (1 1 Cell) (1 2 3 4 5)/5 [5*4] truncate(3/2) Cell"""
    + CELL,
    "manner": """title "Manner"
meter 2/2
pickup 1/2
tempo 132
swing 2/3
voice lead instrument=trumpet
voice pad instrument=49
S -> 5/2 (loop Lead & voice(pad) loop (cc(64, 127) legato(3/2) ("C" | "F")*4 cc(64, 0)))
Lead -> velocity(50) Cell accent(20) Cell crescendo(30, 110) (Cell Cell) legato(1/2) Cell
        bend(-1/2) 1 bend(1) 2 bend(0) cc(1, random(0, 127)) tempo(random(90, 150)) Cell"""
    + CELL,
    "chance": """meter 6/8
pickup 3/2
S -> thin(0.5) repeat(16) 1 thin(0.5) repeat(16) 1 thin(0.3) thin(0.3) repeat(8) Cell/2
     reverse thin(0.5) (Cell & Cell) $m = thin(0.5) repeat(4) Cell/2 $m thin(0.5) $m
     euclid(3, 5) thin(0.2) Cell/4 best(3) Cell Run(1) [thin(0.5) repeat(4) hihat] nothing
Run(n) if n < 6 -> degree(random(1, n))/2 Run(n + 1) @3 | r/2 Run(n + 2)"""
    + CELL,
    "growth": """meter 5/4
key A 0 2 3 7 8
S -> grow(3) Bud(2) grow(4) (On Off Off Off) grow(2) (Bud(1) & octave(-1) Bud(1))
Bud(n) => 1*n [+ + Bud(n/2)] - Bud(n/2) @2 | thin(0.2) Cell reverse Bud(n)
On < Off => On
On => Off | On Off
On -> 5/2
Off -> (1 | 2)/2"""
    + CELL,
    "best": """key G major
S -> repeat(4) best(8, "ranking-1.taste") Tune best(3, "ranking-1.taste") (motif("up.mid") | Tune)
     motif("up.mid") $heard answer(2)
Tune -> repeat(4) shift(random(0, 1)) degree(random(1, 10))/2""",
}
"""Between them they use every operator but `harmonize`."""

IMPROVISED = """meter 3/4
key G major
S -> r improvise("melody-1.style", 19) repeat(2) key(E minor) improvise("phrases-1.style", 6)"""

HARMONIZED = (
    """meter 3/4
pickup 1
voice soprano
voice bass
S -> 5 repeat(2) harmonize (Cell Cell 1*2) augment key(A minor) harmonize Cell
     best(2, "ranking-1.taste") harmonize improvise("melody-1.style", 3)"""
    + CELL
)

DOUBTFUL = """knob idle = 1
voice a channel=1 instrument=flute
voice b channel=1 instrument=oboe
S -> $x = 1 voice(a) 1 2 3 1*0 velocity(200) A thin(2) 1 cc(1, 300) bend(2) best(2) 1 2 loop 1 2
A -> 1
A => A A
Spare -> 2"""

FAULTY = {
    "unknown": "S -> 1 Subjct\nSubject -> 2",
    "unclosed": "S -> (1 2",
    "miscounted": "S -> lasts(4) (1 2 3)",
    "timeless": "S -> S 1",
}

PARSED = {
    "plain": "S -> repeat(4) Cell" + CELL,
    "operators": """knob odd = 0.5
S -> $m = Cell $m Vary $m Vary Cell {+ Cell} fit(3) Cell truncate(1) Cell tie (1 1) euclid(2, 3) 5
     skip(1) (1 2 3) rotate(1) Cell key(G major) Cell range(c3, c4) Cell replace(5, 4) Cell
Vary -> same | reverse @2 | transpose(random(1, 2)) | invert @odd | augment | shift(1) octave(-1)"""
    + CELL,
    "branching": "S -> S S | transpose(1) S | reverse S | Note @6\nNote -> 1 | 3 | 5",
    "endless": "S -> loop (Cell | diminish legato(1/2) Cell)" + CELL,
}

TUNES = {
    "up": "S -> 1 2 3/2 4/2 5 6 5 8*2",
    "good/rise": "S -> 1 2 3 4 5 4 3 2 1 2 3 2 1*4",
    "good/fall": "S -> 5 4 3 4 (3 2)/2 1 2 3 4 3 2 1*4",
    "good/arch": "meter 3/4\npickup 1\nkey G\nS -> 5, M transpose(1) M reverse M 1*3\nM -> 1 2 3",
    "good/song": "key F\nS -> repeat(2) (Cell Cell $m = Cell $m $m) 1*4" + CELL,
    "bad/jump": "S -> 1 8 2 7 1 9 3 10 4# 1*3",
    "bad/lurch": "S -> 8 1 1 1 7b 2 9 (3 11)/2 7*4",
    "player": "S -> repeat(3) (accent(10) Cell/2 Cell/2 Cell 1 r*7)" + CELL,
}

EDITED = """voice a instrument=flute
voice b instrument=cello
knob up = 0 in 0..7
knob long = 0.5
S -> voice(a) loop Phrase & voice(b) octave(-2) loop Bass
Phrase -> $m = Cell $m Vary $m [r transpose(up) 8/2]
Cell -> (1 2 3 4)/4 | (5 3)/2 | (3 4 5)/3 | 1*2 @long
Vary -> transpose(up) | invert | reverse | tie
Bass -> (1 | 3 | 5)*3/2 | r
"""

EDITED_PATCH = """[input]
port = "Keys"
[voices.b]
channel = 7
latency_ms = -12
[controls]
cc74 = "up"
note36 = "mute:b"
[scenes.high]
set = { up = 7, "Vary.2" = 9, long = 0 }
mute = ["b"]
glide_bars = 1
"""

DUET = """voice lead
voice low
S -> $c = ("I" "IV")*4 (loop (best(6) Tune $heard answer(4) answer(4, $c)) & voice(low) loop Low)
Low -> octave(-1) (harmonize (1 2 3 1) | improvise("melody-1.style", 4))
Tune -> repeat(8) degree(random(1, 10))/2
"""

DUET_PATCH = """[input]
port = "Keys"
[continuator]
mode = "answer"
"""
