"""Draws docs/performance.svg from the first table of docs/performance.md, where alone the figures stand."""

import math
from pathlib import Path
from xml.sax.saxutils import escape

PAGE = Path(__file__).parents[1] / "docs/performance.md"
WIDTH, LEFT, RIGHT, TOP, LINE = 800, 290, 30, 56, 26
TICKS = (1, 2, 5, 10, 20, 50, 100, 200)
LOWEST = 0.8
MET, MISSED, INK, GRID = "#1a7f37", "#cf222e", "#1f2328", "#d0d7de"


def read_table(text):
    """For each work, the ratio and the goal of each of its rows. A row with no work continues the last."""
    table = text[text.index("\n| Work |") + 1 :].partition("\n\n")[0]
    names, _, *rows = ([cell.strip(" *") for cell in line.split("|")] for line in table.splitlines())
    works, marks = {}, None
    for row in (dict(zip(names, row, strict=True)) for row in rows):
        marks = works.setdefault(row["Work"], []) if row["Work"] else marks
        marks.append([float(row[name].removeprefix("Over ").removesuffix("x")) for name in ("Ratio", "Goal")])
    return works


def place(ratio):
    share = math.log(min(max(ratio, LOWEST), TICKS[-1]) / LOWEST) / math.log(TICKS[-1] / LOWEST)
    return round(LEFT + share * (WIDTH - LEFT - RIGHT))


def draw(works):
    bottom = TOP + LINE * len(works)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + LINE}"'
    yield f' font-family="sans-serif" font-size="13" fill="{INK}">'
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield '<text x="12" y="24" font-weight="bold">How many times as fast Bergy is.'
    yield '<tspan font-weight="normal">A dot is a row, a bar is its goal, and red falls short.</tspan></text>'
    for tick in TICKS:
        yield f'<path d="M{place(tick)} {TOP - LINE // 2}V{bottom - LINE // 2}" stroke="{GRID}"/>'
        yield f'<text x="{place(tick)}" y="{bottom + 6}" text-anchor="middle">{tick}x</text>'
    for line, (work, marks) in enumerate(works.items()):
        y = TOP + LINE * line
        yield f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(work)}</text>'
        for goal in sorted({goal for _, goal in marks}):
            yield f'<path d="M{place(goal)} {y - 9}v18" stroke="{INK}" stroke-width="2"/>'
        for ratio, goal in marks:
            colour = MET if ratio >= goal else MISSED
            yield f'<circle cx="{place(ratio)}" cy="{y}" r="5" fill="{colour}" fill-opacity="0.6"/>'
    yield "</svg>"


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text("\n".join(draw(read_table(PAGE.read_text()))) + "\n")
