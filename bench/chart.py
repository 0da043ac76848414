"""Draws the table that `race --csv` writes: python3 bench/chart.py race.csv > chart.svg"""

import argparse
import csv
import math
from collections import defaultdict
from html import escape
from statistics import geometric_mean

# The race's columns of ratios, with their labels and colours.
RIVALS = {"onednn/batchmm": ("oneDNN", "#0072b2"), "best peer/batchmm": ("best peer", "#d55e00")}
TICKS = [0.5, 1, 2, 4, 8, 16, 32, 64]
WIDTH, LEFT, RIGHT, TOP, BAND = 760, 100, 730, 64, 40

Ratios = dict[str, dict[str, list[float]]]


def read_ratios(path: str) -> Ratios:
    families: Ratios = defaultdict(lambda: defaultdict(list))
    with open(path, newline="", encoding="utf-8") as table:
        for row in csv.DictReader(table):
            for column in RIVALS:
                if row["dtype"] != "f16" and row.get(column, "-") != "-":
                    families[row["family"]][column].append(float(row[column]))
    return families


def x_of(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * min(max(share, 0), 1), 1)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    # XML has no way to spell most control characters.
    shown = escape("".join(letter if letter.isprintable() else " " for letter in words))
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{shown}</text>'


def draw(families: Ratios) -> str:
    bottom = TOP + BAND * len(families)
    shapes = [text(12, 22, "A peer's time over batchmm's. Dots are cases, and bars their means.")]
    for place, (label, colour) in enumerate(RIVALS.values()):
        shapes.append(text(LEFT + 100 * place, 48, f"● {label}", colour=colour))
    for tick in TICKS:
        colour = "#222" if tick == 1 else "#ddd"
        shapes.append(f'<path d="M{x_of(tick)} {TOP}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(x_of(tick), bottom + 18, f"{tick}×", "middle"))
    for band, (family, rivals) in enumerate(families.items()):
        top = TOP + BAND * band
        shapes.append(text(LEFT - 10, top + 24, family, "end"))
        for column, ratios in rivals.items():
            y, colour = top + 13 + 14 * list(RIVALS).index(column), RIVALS[column][1]
            dot = f'cy="{y}" r="3" fill="{colour}" opacity="0.45"'
            shapes += [f'<circle cx="{x_of(ratio)}" {dot}/>' for ratio in ratios]
            bar = f"M{x_of(geometric_mean(ratios))} {y - 7}v14"
            shapes.append(f'<path d="{bar}" stroke="{colour}" stroke-width="3"/>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}"'
            ' font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    print(draw(read_ratios(parser.parse_args().table)))
