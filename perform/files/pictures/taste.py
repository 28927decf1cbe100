"""How a taste was learned: the tunes, the ranking, the curve, a tableau and a summary."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from perform.files.pictures.page import COLOURS, FAINT, INK, draw_notes, picture
from perform.files.write.labels import printable, shortened
from perform.models.taste.constraints import NAMES
from perform.models.taste.learner import LearnedTaste

_WINNER, _LOSER, _WRONG, _IDLE = COLOURS[0], COLOURS[1], COLOURS[3], "#b4b9c4"
_NOTES_SHOWN, _LOSERS_SHOWN, _LONGEST_NAME = 300, 6, 26


def draw_taste(path: Path, learned: LearnedTaste, inputs: Iterable[Path] = ()) -> None:
    """Draw the five panels that show how a taste was learned, and write them to `path`."""
    with picture(path, 11, 11.5, inputs) as figure:
        panels = figure.subplot_mosaic(
            "RR;BC;TT;SS", height_ratios=(2.1, 3.4, 2.9, 1.3), gridspec_kw={"hspace": 0.06}
        )
        for name, draw in zip("RBCTS", (_roll, _bars, _curve, _tableau, _summary), strict=True):
            draw(panels[name], learned)


def _roll(axes: Axes, learned: LearnedTaste) -> None:
    """The first good tune, and after it the first bad one."""
    now = 0.0
    for tunes, colour in ((learned.examples.good, _WINNER), (learned.examples.bad, _LOSER)):
        for title, key, notes in tunes[:1]:
            shown = [(now + each.start, each.length, each.pitch) for each in notes[:_NOTES_SHOWN]]
            verdict = "" if not learned.examples.bad else "good: " if colour == _WINNER else "bad: "
            cut = f", the first {len(shown)} notes" if len(shown) < len(notes) else ""
            draw_notes(axes, shown, colour, f" {verdict}{_short(title)}, in {key}{cut}")
            now = 1.05 * (shown[-1][0] + shown[-1][1])
    axes.set_xlabel("seconds")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    _title(axes, "Melody")


def _bars(axes: Axes, learned: LearnedTaste) -> None:
    ranking = learned.ranking
    level = learned.gradual.start if learned.gradual else ranking[-1].value - 10
    bars = axes.barh(
        [rank.constraint for rank in ranking],
        [rank.value - level for rank in ranking],
        left=level,
        color=[
            _WINNER if for_winner > for_loser else _LOSER if for_loser > for_winner else _IDLE
            for *_, for_winner, for_loser in ranking
        ],
    )
    axes.bar_label(bars, [f"{rank.stratum or rank.value:g}" for rank in ranking], padding=3)
    axes.axvline(level, color=INK, linewidth=0.6)
    axes.use_sticky_edges = not learned.gradual
    axes.margins(x=0.15, y=0.02)
    axes.invert_yaxis()
    if not learned.gradual:
        axes.set_xticks([])
    height = "ranking value" if learned.gradual else "stratum"
    axes.set_xlabel(f"{height} (blue mostly favours winners, orange losers)")
    _title(axes, "Ranking")


def _curve(axes: Axes, learned: LearnedTaste) -> None:
    steps, errors, _ = zip(*learned.curve, strict=True)
    if learned.gradual:
        so_far = np.cumsum(np.diff(steps, prepend=0) * errors) / steps
        axes.plot(steps, errors, color=_IDLE, linewidth=1, label="lately", clip_on=False)
        axes.plot(steps, so_far, color=_WRONG, linewidth=2, label="so far", clip_on=False)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    else:
        axes.plot(steps, errors, color=_WRONG, marker="o", clip_on=False)
    axes.set_ylim(0, min(1, 1.15 * max(0.05, *errors)))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=FAINT)
    axes.set_xlabel("steps" if learned.gradual else "strata found")
    axes.set_ylabel("errors" if learned.gradual else "pairs not won")
    _title(axes, "Learning curve")


def _tableau(axes: Axes, learned: LearnedTaste) -> None:
    """The first winner, against a loser for each constraint that decides one of its pairs."""
    winners, losers = next(learned.examples.contests())
    order, winner = learned.taste.order, winners.rows[0]

    def deciding(row: Sequence[float]) -> int:
        differing = (place for place, each in enumerate(order) if row[each] != winner[each])
        return next(differing, len(order))

    places = [deciding(row) for row in losers.rows]
    firsts = {place: index for index, place in reversed(list(enumerate(places)))}
    chosen = dict.fromkeys([*(firsts[place] for place in sorted(firsts)), *range(len(places))])
    shown = sorted(list(chosen)[:_LOSERS_SHOWN], key=places.__getitem__)
    rows = [(winner, len(order)), *((losers.rows[index], places[index]) for index in shown)]
    for line, (row, decided) in enumerate(rows):
        for place, each in enumerate(order):
            text, colour = f"{round(row[each], 1):g}" if row[each] else "", INK
            if place == decided:
                fatal = row[each] > winner[each]
                text, colour = (f"{text}!", _WINNER) if fatal else (f"{text or 0}?", _WRONG)
            weight = "bold" if place == decided else "normal"
            axes.text(place, line, text, color=colour, weight=weight, ha="center", va="center")
        axes.barh(line, max(0, len(order) - 1 - decided), 1, decided + 0.5, color="#f1f2f5")
    names = [f"→ {_short(winners.name(0))}", *(_short(losers.name(index)) for index in shown)]
    axes.set_yticks(range(len(rows)), names)
    axes.set_xticks(range(len(order)), [NAMES[each].replace("-", "-\n", 1) for each in order])
    axes.hlines([line - 0.5 for line in range(len(rows) + 1)], -0.5, len(order) - 0.5, _IDLE, lw=1)
    axes.vlines([place - 0.5 for place in range(len(order) + 1)], -0.5, len(rows) - 0.5, FAINT)
    axes.set(xlim=(-0.5, len(order) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.tick_params("x", labelsize=6.5)
    axes.set_xlabel("→ the winner      ! the violation that a loser loses by      ? where it wins")
    _title(axes, "Tableau")


def _summary(axes: Axes, learned: LearnedTaste) -> None:
    lines = learned.summary()
    if gradual := learned.gradual:
        lines.append(
            f"Plasticity {gradual.plasticity:g}, noise {gradual.noise:g}, "
            f"start {gradual.start:g}, seed {learned.seed}."
        )
    text = "\n".join(fill(printable(line), 135, max_lines=2) for line in lines)
    axes.text(0, 0.95, text, va="top", linespacing=1.5, in_layout=False)
    axes.set_axis_off()
    _title(axes, "Summary")


def _title(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", weight="bold")


def _short(name: str) -> str:
    return printable(shortened(name, _LONGEST_NAME))
