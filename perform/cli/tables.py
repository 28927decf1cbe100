"""Tables as plain text, which a pipe or a narrow terminal leaves as they are."""

from collections.abc import Collection, Iterable, Sequence

from perform.wording import printable


def table(
    heading: Sequence[object], rows: Iterable[Sequence[object]], words: Collection[int] = (0,)
) -> str:
    """The columns numbered in `words` are set to the left, and the others to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at in words else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
