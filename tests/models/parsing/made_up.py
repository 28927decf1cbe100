"""Makes up small grammars that mix all that the parser handles."""

NOTES = [
    "1",
    "1",
    "2",
    "3",
    "5,",
    "8",
    "1'",
    "3b",
    "4#",
    "c4",
    "f#4",
    "r",
    "r",
    "nothing",
    "+",
    "-",
]
STRETCHES = ["", "", "", "", "*2", "/2", "/3", "*k"]
OPERATORS = [
    *("transpose(1)", "transpose(-2)", "shift(1)", "octave(1)", "invert(3)", "replace(1,5)"),
    *("invert", "invert", "invert", "reverse", "reverse", "reverse", "range(c4,d5)", "augment"),
    *("diminish(3)", "repeat(2)", "euclid(2,3)", "fit(2)", "truncate(3/2)", "truncate(2)"),
    *("skip(1/2)", "rotate(1)", "tie", "legato(1/2)", "key(D dorian)", "key(Eb pentatonic)"),
    *("velocity(50)", "crescendo(1,99)", "revoice(1)", "Vary", "Vary", "(same | reverse @k)"),
]


def made_up(random):
    def item(depth, names):
        kind = random.randrange(9) if depth else 0
        if kind < 2:
            return random.choice(NOTES[:-2]) + random.choice(STRETCHES)
        if kind == 2 and names:
            return random.choice(names)
        if kind == 3:
            return f"({row(depth - 1, names)} | {row(depth - 1, names)} @2)"
        if kind == 4:
            return random.choice(["(%s)", "{%s}", "(%s)/2"]) % row(depth - 1, names)
        if kind == 5:
            name = random.choice(["$a", "$b"])
            rest = row(depth - 1, [*names, name, name, name])
            return f"({name} = {item(depth - 1, names)} {rest} {name})"
        operand = random.choice(names) if names and kind == 6 else item(depth - 1, names)
        return f"{random.choice(OPERATORS)} {operand}"

    def row(depth, names):
        moves = ["", "", "", "", "", "+ ", "- "]
        count = random.randint(1, 2)
        return " ".join(random.choice(moves) + item(depth, names) for _ in range(count))

    simple = OPERATORS[:-3]
    return "\n".join(
        [
            f"key {random.choice(['C major', 'F# minor'])}",
            "knob k = 2 in 0..4",
            f"Piece -> {row(3, ['Motif', 'Motif', 'Run(1)'])}",
            f"Motif -> {row(1, [])} @k | {row(1, [])}",
            f"Run(n) if n < 3 -> degree(n) Run(n + 1) @n | {item(1, [])}",
            f"Vary -> {random.choice(simple)} @3 | {random.choice(simple)} {random.choice(simple)}",
        ]
    )
