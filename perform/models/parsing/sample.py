"""Melodies that are parsed once, to fit weights to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from perform.errors import PerformError
from perform.models.melody import Melody
from perform.models.parsing.forest import Forest
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.parsing.reports import obstacle
from perform.progress import Progress

MOST_EDGES = 10_000_000
_MOST_OVERRUNS = 3


class Sample:
    """Equal melodies share a forest, and `counts` says how many there were.

    The parser must be one `for_fitting`.
    """

    def __init__(
        self, parser: Parser, melodies: Iterable[Melody], opening: bool, progress: Progress
    ) -> None:
        self.forests: list[Forest] = []
        self.counts: list[int] = []
        self.notes = 0
        self.unparsed: list[tuple[str, str]] = []
        """Each title, and what went wrong."""
        self.adjusted = Counter[str]()
        """How many melodies needed each allowance."""
        titles = defaultdict(list)
        for melody in melodies:
            titles[replace(melody, title="")].append(melody.title)
        edges = overruns = 0
        for done, (melody, names) in enumerate(titles.items()):
            progress(done, len(titles), f"parsing {names[0]}")
            try:
                parse = parser.find(melody, opening)
            except BudgetError as error:
                if (overruns := overruns + 1) >= _MOST_OVERRUNS + len(self.forests):
                    raise
                self.unparsed += [(name, error.message) for name in names]
                continue
            if parse.forest is None:
                self.unparsed += [(name, obstacle(melody, parse)) for name in names]
                continue
            if (edges := edges + len(parse.forest)) > MOST_EDGES:
                raise PerformError(
                    f"the first {done + 1:,} melodies have too many derivations to keep "
                    f"(over {MOST_EDGES:,} steps): give fewer, or shorter ones"
                )
            self.forests.append(parse.forest.compacted())
            self.counts.append(len(names))
            self.notes += len(melody) * len(names)
            self.adjusted.update(parse.matching.allowances * len(names))
