"""A chart of ratios as SVG: groups of bars, and a line at 1."""

from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

_WIDTH = 760
_MARGIN = 16
_BARS_LEFT = 110
_BARS_WIDTH = 590
_LINE = 17
_COLORS = ["#d9a400", "#c8552d", "#2b6cb0", "#3c8d6e", "#7b5ea7", "#777777"]


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {attributes}>{escape(text)}</text>'


def draw(title: str, groups: Sequence[tuple[str, Mapping[str, float]]], notes: Sequence[str]) -> str:
    """Each group is a heading and its bars by name. A name keeps its color from group to group."""
    names = list(dict.fromkeys(name for _, bars in groups for name in bars))
    unit = _BARS_WIDTH / max([1.0, *(ratio for _, bars in groups for ratio in bars.values())])
    even = _BARS_LEFT + unit
    y = 28 + _LINE
    shapes = [
        _text(_MARGIN, 28, title, 'font-size="15" font-weight="bold"'),
        _text(even, y, "equal time", 'text-anchor="middle" fill="#555"'),
    ]
    for heading, bars in groups:
        y += _LINE + 6
        shapes.append(_text(_MARGIN, y, heading, 'font-weight="bold"'))
        shapes.append(f'<path d="M{even:.1f} {y + 4}v{len(bars) * _LINE}" stroke="#555" stroke-dasharray="3 2"/>')
        for name, ratio in bars.items():
            y += _LINE
            color = _COLORS[names.index(name) % len(_COLORS)]
            shapes += [
                _text(_BARS_LEFT - 6, y, name, 'text-anchor="end"'),
                f'<rect x="{_BARS_LEFT}" y="{y - 11}" width="{ratio * unit:.1f}" height="13" fill="{color}"/>',
                _text(_BARS_LEFT + ratio * unit + 5, y, f"{ratio:.2f}"),
            ]
    y += _LINE // 2
    for note in notes:
        y += _LINE
        shapes.append(_text(_MARGIN, y, note, 'fill="#555"'))
    size = f'width="{_WIDTH}" height="{y + _MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" role="img">'
    return "\n".join([opening, f"<title>{escape(title)}</title>", f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
