"""Maps of a measure: size against exception rate, as in Friedman et al.'s Figures 1, 2 and 5."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from wuglab.analysis.estimates import name_of
from wuglab.analysis.series import Series, number_groups
from wuglab.core.schema import RATES, TYPES
from wuglab.report import panels
from wuglab.report.page import Picture
from wuglab.report.style import grid, label_axes, styled

MAX_MAPS = 12
_MAX_VECTOR_TILES = 500


@styled()
def accuracy_maps(series: Series, name: str = "accuracy_maps") -> Picture | None:
    """A map for each learner, number of repetitions and other setting; none for a single cell."""
    keys = series.keys
    cells = series.means()
    # A search's points make no grid.
    cells = cells[~(series.searched(RATES) | series.searched(TYPES))[cells["series"]]].copy()
    cells["types"] = keys["types"].to_numpy(int)[cells["series"]]
    if len(cells.drop_duplicates(["types", "exceptions"])) < 2:
        return None
    by = [name for name in keys.columns if not _follows_types(keys, name)]
    numbers, maps = number_groups(keys, sorted(by, key=lambda name: name == "repetitions"))
    cells["map"] = numbers[cells["series"]]
    chosen = panels.choose(maps.loc[np.unique(cells["map"])], MAX_MAPS)
    # Two numbers of repetitions make a row for each learner.
    paired = len(maps) == 6 and "repetitions" in maps and maps["repetitions"].nunique() == 2
    titles = panels.titles(maps, chosen, always=["repetitions"])
    figure, axes = grid(
        len(chosen), columns=2 if paired else None, title_lines=panels.lines_of(titles), right=0.72
    )
    cells = cells[cells["map"].isin(chosen)]
    measure = name_of(series.measure[cells["series"].unique()])
    lowest = cells["value"].min()
    floor = 0.5 if lowest >= 0.4 and series.chance.min() >= 0.5 else 0
    colours = ScalarMappable(Normalize(floor, 1), "viridis")
    for panel, number, title in zip(axes, chosen, titles, strict=True):
        _draw(panel, cells[cells["map"] == number], cells, colours)
        panel.set_title(title)
    label_axes(axes, "Types (N)", "Exception rate (e / N)")
    box, inch = axes[0].get_position(), 1 / figure.get_figwidth()
    bar = figure.add_axes((1 - 0.58 * inch, box.y0, 0.09 * inch, box.height))
    extend = "min" if lowest < floor else "neither"
    figure.colorbar(colours, bar, label=panels.axis_name(measure), extend=extend).ax.set_frame_on(
        False
    )
    caption = (
        f"Mean {measure} by the number of types and the share of them that are exceptions; lighter "
        "is higher. The Tolerance Principle predicts learning below the black curve, 1 / ln N, "
        "and none above it."
    )
    return Picture(name, figure, caption + panels.left_out(len(chosen), len(maps), "maps"))


def _follows_types(keys: pd.DataFrame, name: str) -> bool:
    """Whether the number of types fixes a setting that varies, as it may fix a pool's size."""
    if name in ("learner", "test", "repetitions"):
        return False
    fixed = keys.groupby("types")[name].nunique(dropna=False).max() == 1
    return name == "types" or bool(fixed and keys[name].nunique() > 1)


def _draw(axes: Axes, cells: pd.DataFrame, every: pd.DataFrame, colours: ScalarMappable) -> None:
    """A tile for each cell, in a column for each size. `every` sets the axes for all maps."""
    sizes = np.unique(every["types"])
    limits = 1 / np.log(np.maximum(sizes, 2))
    top = max(every["rate"].max(), min(limits.max(), 1))
    gaps = cells.groupby("series")["rate"].diff().groupby(cells["series"]).transform("median")
    half = np.minimum(gaps.fillna(1).to_numpy() * 0.47, top * 0.075)
    x, y = np.searchsorted(sizes, cells["types"]), cells["rate"].to_numpy()
    wide = min(0.46, 0.14 * len(sizes))
    # A tile stops at the threshold, so that it is plain which side it is on.
    low = np.where(y > limits[x], np.maximum(y - half, limits[x]), y - half)
    high = np.where(y > limits[x], y + half, np.minimum(y + half, limits[x]))
    corners = [[x - wide, low], [x + wide, low], [x + wide, high], [x - wide, high]]
    values = cells["value"].to_numpy()
    axes.add_collection(
        PolyCollection(
            list(np.transpose(corners, (2, 0, 1))),
            facecolors=colours.to_rgba(values),
            linewidths=0,
            rasterized=len(cells) > _MAX_VECTOR_TILES,
        )
    )
    if len(sizes) <= 6 and half.min() >= top * 0.06:
        for across, up, value in zip(x, (low + high) / 2, values, strict=True):
            ink = "black" if value > np.interp(0.55, (0, 1), colours.get_clim()) else "white"
            axes.text(
                across, up, f"{value:.2f}", color=ink, size=6.5, ha="center", va="center", zorder=3
            )
    along = np.linspace(-0.5, len(sizes) - 0.5, 101)
    logs = np.pad(1 / limits, 1, mode="reflect", reflect_type="odd")
    curve = 1 / np.maximum(np.interp(along, np.arange(-1, len(sizes) + 1), logs), math.log(2))
    axes.plot(along, curve, color="white", linewidth=2.4, solid_capstyle="butt")
    axes.plot(along, curve, color="black", linewidth=1.2, solid_capstyle="butt")
    axes.set(xlim=(-0.5, len(sizes) - 0.5), ylim=(-top * 0.085, top * 1.085))
    ticks = np.arange(len(sizes))[:: -math.ceil(len(sizes) / 6)]
    axes.set_xticks(ticks, [panels.short_number(size) for size in sizes[ticks]])
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
