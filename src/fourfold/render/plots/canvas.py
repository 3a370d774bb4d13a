"""Axes that take phrases and users' labels, and the look that all plots share."""

import math
from textwrap import fill
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from fourfold.render.document import printable
from fourfold.render.translation import translate

# Okabe and Ito's colours. Dashes tell the lines apart as well, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
DASHES: tuple[Any, ...] = (
    *("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2))),
    *((0, (9, 2)), (0, (2.5, 1.5)), (0, (5, 1, 1, 1, 1, 1)), (0, (1, 2.5))),
)
GUIDE: dict[str, Any] = {"color": "#767676", "linewidth": 1, "linestyle": (0, (3, 3)), "zorder": 1}
WIDTH, HEIGHT = 4.6, 4.2
CHARACTER = 0.08
"""The width of one in small text. Like the sizes above, it is in inches."""
_MARGINS = 0.8
_LEGEND_LINE_HEIGHT = 0.19
_FITS_IN_TWO_COLUMNS = 17
_OURS = "fourfold"


def new_axes(figure: Figure) -> Axes:
    """Such a figure is ours to resize, unlike that of axes which the user brings."""
    figure.set_size_inches(WIDTH, HEIGHT)
    figure.set_layout_engine("constrained")
    figure.set_gid(_OURS)
    return figure.add_subplot()


class Canvas:
    def __init__(self, ax: Axes, lang: str) -> None:
        self.ax, self.lang = ax, lang
        self._is_ours = ax.figure.get_gid() == _OURS
        self._drawn_before = sum(
            (each.get_gid() or "").startswith(_OURS) for each in ax.get_children()
        )

    def words(self, text: str, width: int = 50) -> str:
        """Matplotlib would take "$x$" for a formula, and leave "_a" out of a legend."""
        shown = fill(printable(translate(text, self.lang)), width, max_lines=4, placeholder="..")
        shown = shown.replace("$", r"\$") if rcParams["text.parse_math"] else shown
        return "\u200a" * shown.startswith("_") + shown

    def style(self, index: int, dashes: int | None = None) -> dict[str, Any]:
        """Of a line. It goes on from the lines that earlier calls drew on these axes."""
        index += self._drawn_before
        return {
            "color": COLOURS[index % len(COLOURS)],
            "linestyle": DASHES[(index if dashes is None else dashes) % len(DASHES)],
            "linewidth": 1.8,
            "gid": None if dashes else f"{_OURS}-{index}",
        }

    def resize(self, width: float, height: float) -> None:
        if self._is_ours and isinstance(self.ax.figure, Figure):
            self.ax.figure.set_size_inches(width, height)

    def frame(self, x: str, y: str, grid: str | None = "both") -> None:
        ax = self.ax
        ax.set_xlabel(self.words(x, 46))
        ax.set_ylabel(self.words(y, 38))
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color("#999999")
        ax.tick_params(color="#999999", labelsize="small")
        ax.set_axisbelow(True)
        ax.grid(False)
        if grid:
            ax.grid(True, axis="x" if grid == "x" else "both", color="#e8e8e8", linewidth=0.7)

    def title(self, title: str, about: str = "") -> None:
        """`about` goes under it, unless earlier lines on these axes are about something else."""
        ax, about = self.ax, self.words(about, 48)
        for earlier in [each for each in ax.texts if each.get_gid() == "about"]:
            about = about if earlier.get_text() == about else ""
            earlier.remove()
        lines = len(about.splitlines())
        # Given no `y`, Matplotlib measures all ticks to find one, each time that it draws.
        ax.set_title(
            self.words(title, 34),
            loc="left",
            y=1,
            fontweight="bold",
            fontsize=11,
            pad=8 + 12 * lines,
        )
        ax.annotate(
            about,
            (0, 1),
            (0, 7),
            "axes fraction",
            "offset points",
            fontsize=9,
            color="#555555",
            gid="about",
        )

    def legend(self, height: float = HEIGHT) -> None:
        """Under the axes where there is room to be made, so that it covers nothing."""
        handles, labels = self.ax.get_legend_handles_labels()
        # Guides that several calls draw are listed once, but no line that has a style of its own.
        entries = {
            (label, each.get_gid()): each for each, label in zip(handles, labels, strict=True)
        }
        order = sorted(entries, key=lambda entry: entry[1] is None)
        handles, labels = [entries[entry] for entry in order], [label for label, _ in order]
        if not labels:
            return
        look: dict[str, Any] = {"fontsize": 9, "handlelength": 2.4}
        if not self._is_ours:
            self.ax.legend(handles, labels, loc="best", edgecolor="none", **look)
            return
        figure, columns = self.ax.figure, 1 + (max(map(len, labels)) <= _FITS_IN_TWO_COLUMNS)
        legend = self.ax.legend(
            handles,
            labels,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            bbox_transform=self.ax.transAxes + ScaledTranslation(0, -0.55, figure.dpi_scale_trans),
            frameon=False,
            borderaxespad=0,
            borderpad=0,
            ncols=columns,
            **look,
        )
        lines = math.ceil(sum(len(label.splitlines()) for label in labels) / columns)
        width = max(figure.bbox.width, legend.get_window_extent().width + _MARGINS * figure.dpi)
        self.resize(width / figure.dpi, height + _LEGEND_LINE_HEIGHT * lines)
