"""Names what the parser cannot handle."""

from collections.abc import Iterator, Mapping

from perform.errors import PerformError
from perform.language import syntax as s
from perform.language.flow import reachable, uses
from perform.language.operators import ITEMS, BuiltIn, ParsedAs
from perform.music.notes import Figure

_MOST_NAMED = 10
_ONE_LINE = "a melody has one note at a time"


class UnparsableError(PerformError):
    """A grammar holds something that the parser cannot handle."""


def check_coverage(grammar: s.Grammar, figures: Mapping[str, Figure]) -> None:
    """Raise `UnparsableError` if the grammar holds anything that the parser cannot handle.

    Only the rules that the piece leads to count. Each kind of obstacle is named once.
    """
    rules = grammar.rules
    used = reachable([grammar.start], lambda name: uses(*rules[name].plays))
    played = [each for name in used for each in rules[name].plays]
    found: dict[str, int] = {}
    for at, obstacle in sorted(_obstacles(played, figures)):
        found.setdefault(obstacle, at)
    reports = [
        grammar.source.report(at, f"the parser cannot handle {obstacle}")
        for obstacle, at in found.items()
    ]
    if reports:
        raise UnparsableError("\n".join(reports[:_MOST_NAMED]))


def _obstacles(
    productions: list[s.Production], figures: Mapping[str, Figure]
) -> Iterator[tuple[int, str]]:
    nodes = list(s.walk(*productions))
    bound = {node.name for node in nodes if isinstance(node, s.Bind)}
    for node in nodes:
        match node:
            case s.Together():
                yield node.at, f"lines joined by &: {_ONE_LINE}"
            case s.Branch():
                yield node.at, f"a branch: {_ONE_LINE}"
            case s.ChordSymbol():
                yield node.at, f"a chord: {_ONE_LINE}"
            case s.Drum():
                yield node.at, "a drum: it has no pitch"
            case s.Operator() if node.row.parsed is ParsedAs.REFUSED:
                yield node.at, _refusal(node.row)
            case s.Recall() if node.name not in bound:
                yield node.at, f"{node.text}: it depends on a player"
            case s.LearnedItem(arguments=(s.FileName(path=path),)):
                if not _is_line(figures.get(path)):
                    yield node.at, f"this motif: {_ONE_LINE}, and no drums"
            case s.LearnedItem():
                yield node.at, _refusal(ITEMS[node.name])
            case s.Alternative(weight=expression) | s.Production(guard=s.Node() as expression):
                for each in s.random_calls(expression):
                    yield each.at, "random in a weight or a guard: write it as a choice"


def _refusal(row: BuiltIn) -> str:
    return f"{row.name}: {row.refusal}" if row.refusal else row.name


def _is_line(figure: Figure | None) -> bool:
    if figure is None:
        return False
    return len({note.beat for note in figure.notes if not note.is_drum}) == len(figure.notes)
