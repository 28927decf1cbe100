"""Makes up grammars that mix every part of the language."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

HEADING = "voice a\nvoice b\nvoice c channel=5\nknob k = 2 in 0..4\n"

NOTES = [
    "1",
    "2",
    "3",
    "5",
    "7",
    "9",
    "4#",
    "3b",
    "5,",
    "2'",
    "c4",
    "f#4",
    "bb3",
    "e5",
    "1",
    "1",
    "r",
    "kick",
    "degree(0)",
]
CHORDS = ['"Dm7"', '"V7"', '"ii"', '"Bb"', '"C/E"', "(1 & 3 & 5)"]
STRETCHES = ["*2", "/2", "/3", "*3/2", "*(k)", "/17"]
KEYS = ["C major", "D dorian", "Eb minor", "A pentatonic", "F# major", "C chromatic"]
OPERATORS = [
    "transpose(2)",
    "transpose(-3)",
    "shift(1)",
    "octave(-1)",
    "invert",
    "invert",
    "invert(3)",
    "revoice(1)",
    "revoice(2)",
    "replace(5,4)",
    "range(c4,d5)",
    "augment",
    "diminish",
    "diminish(3)",
    "fit(2)",
    "fit(3/2)",
    "truncate(1)",
    "truncate(5/2)",
    "skip(1)",
    "skip(1/2)",
    "reverse",
    "rotate(1)",
    "rotate(-1/2)",
    "repeat(2)",
    "repeat(k)",
    "euclid(2,3)",
    "arpeggio(1/2)",
    "tie",
    "tie",
    "velocity(50)",
    "velocity(100)",
    "accent(9)",
    "crescendo(30,110)",
    "legato(1/2)",
    "legato(2)",
    "voice(b)",
    "voice(c)",
    "same",
]
STREAMING = [
    "same",
    "invert",
    "tie",
    "revoice(1)",
    "arpeggio(1/2)",
    "skip(3/2)",
    "legato(2)",
    "diminish",
]


def quick(examples):
    """The same examples on every run, and no clock."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


randoms = st.randoms(use_true_random=True)


class Composer:
    """With `by_chance`, it also writes choices, which only the engine can make."""

    def __init__(self, random, by_chance=False, operators=OPERATORS):
        self.random = random
        self.by_chance = by_chance
        self.operators = operators
        self.rules = []

    def grammar(self, piece):
        key = self.random.choice(KEYS)
        return "\n".join([f"{HEADING}key {key}", f"Piece -> {piece}", *self.rules])

    def item(self, depth, bound=()):
        pick, inner = self.random.choice, lambda: self.item(depth - 1, bound)
        if depth <= 0:
            word = pick(pick([NOTES, NOTES, NOTES, CHORDS, bound or NOTES]))
            return word + pick(["", "", pick(STRETCHES)])
        forms = [
            lambda: self.item(0, bound),
            lambda: f"({inner()} {inner()})",
            lambda: f"({inner()} {inner()} {inner()}){pick(['', *STRETCHES])}",
            lambda: f"({inner()} & {inner()})",
            lambda: f"([{inner()}] {inner()})",
            lambda: f"({inner()} [{inner()}])",
            lambda: f"({pick('+-')} {inner()})",
            lambda: f"{{{inner()} + {inner()}}}",
            lambda: self._rule(inner()),
            lambda: self._binding(depth, bound),
            lambda: f"truncate(3) {pick(STREAMING)} loop ({inner()} 1)",
            *[lambda: f"{self.operator(bound)} {inner()}"] * 6,
        ]
        if self.by_chance:
            forms += [
                lambda: f"({inner()} | {inner()} @k)",
                lambda: self._rule(f"{inner()} @2 | {inner()}"),
                lambda: f"(cc(7, random(0, 99)) {inner()} bend(1/2))",
                lambda: self._growth(inner()),
            ]
        return pick(forms)()

    def operator(self, bound=()):
        pick = self.random.choice
        forms = [
            *[lambda: pick(self.operators)] * 8,
            lambda: f"key({pick(KEYS)})",
            lambda: self._rule(f"{self.operator(bound)} {self.operator(bound)}"),
        ]
        if bound:
            uses = ["rhythm(%s)", "over(%s)", "snap(%s)", "snap(%s, -1)", "snap(%s, 2)"]
            forms += [lambda: pick(uses) % pick(bound)] * 4
        if self.by_chance:
            forms += [
                lambda: pick(["thin(1/3)", "transpose(random(0, 4))"]),
                lambda: f"({self.operator(bound)} | {self.operator(bound)})",
            ]
        return pick(forms)()

    def _rule(self, body):
        name = f"Rule{len(self.rules)}"
        self.rules.append(f"{name} -> {body}")
        return name

    def _binding(self, depth, bound):
        name = self.random.choice(["$x", "$y"])
        drawn, rest = self.item(depth - 1, bound), self.item(depth - 1, (*bound, name))
        return f"({name} = {drawn} {rest} {self.random.choice(['', name])})"

    def _growth(self, body):
        name = self._rule(body)
        context = self.random.choice(["", f"{name} < "])
        self.rules.append(f"{context}{name} => {name} [+ {name}] | {self.operator()} {name} 5")
        return f"grow(2) ({name} {name})"
