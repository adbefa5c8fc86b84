"""The parts of a report, for a terminal and for a notebook."""

import html
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from orders.support.errors import encodable

# Building blocks for every report. Users' text stays text: no markup, no control codes.

_STATUS_STYLES = {
    "proved": "bold green",
    "stable": "bold green",
    "unstable": "bold red",
    "holds-in-scope": "green",
    "unrefuted": "cyan",
    "refuted": "bold red",
    "failed": "bold red",
}


def printable(content: object) -> str:
    return encodable("".join(c if c.isprintable() or c == "\n" else " " for c in str(content)))


def text(content: object, style: str = "") -> Text:
    return Text(printable(content), style=style)


def code(content: str) -> Text:
    """Text to copy, which is therefore never wrapped or cut."""
    return Text(printable(content), no_wrap=True, overflow="ignore")


def status_text(status: str) -> Text:
    return text(status, _STATUS_STYLES.get(status, "yellow"))


def indented(content: RenderableType, spaces: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, spaces), expand=False)


def table(*headers: str) -> Table:
    """A borderless table whose cells wrap and are never cut. Empty headers are not shown."""
    result = Table(box=None, pad_edge=False, show_header=any(headers), header_style="bold")
    for header in headers:
        result.add_column(text(header), overflow="fold")
    return result


def vector(entries: Any) -> str:
    """Nested lists of numbers as (1, -3/2)."""
    if isinstance(entries, list | tuple):
        return f"({', '.join(map(vector, entries))})"
    return f"{entries:.6g}" if isinstance(entries, float) else str(entries)


def console(file: IO[str] | None = None, **options: Any) -> Console:
    return Console(file=file, markup=False, emoji=False, highlight=False, **options)


def plain_text(content: RenderableType) -> str:
    buffer = io.StringIO()
    plain = console(buffer, width=80, color_system=None, force_jupyter=False)
    plain.print(content, crop=False)
    return encodable("\n".join(line.rstrip() for line in buffer.getvalue().rstrip().splitlines()))


# A report as HTML, from the same parts that a terminal shows. Users' text stays text.

_CSS = {"bold": "font-weight:bold", "dim": "opacity:0.7", "red": "color:#c62828"}
_CSS |= {"green": "color:#2e7d32", "yellow": "color:#b26a00", "cyan": "color:#00838f"}
_CELL = 'style="text-align:left;vertical-align:top"'


@dataclass(frozen=True)
class Typeset:
    """A formula: `plain` in a terminal, and in a notebook its LaTeX too."""

    plain: RenderableType
    latex: Callable[[], str]

    def __rich__(self) -> RenderableType:
        return self.plain


def to_html(part: object) -> str:
    match part:
        case Typeset():
            return f"<div>$${html.escape(part.latex())}$$</div>{to_html(part.plain)}"
        case Group():
            return "".join(map(to_html, part.renderables))
        case Padding():
            return f'<div style="margin-left:{part.left}ch">{to_html(part.renderable)}</div>'
        case Table():
            return _table(part)
        case Text() | str():
            return _text(Text(part) if isinstance(part, str) else part)
    return f"<pre>{_escaped(plain_text(part))}</pre>"  # type: ignore[arg-type]


def _escaped(text: str) -> str:
    """MathJax does not look for a formula across elements."""
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _style(style: object) -> str:
    return ";".join(_CSS[word] for word in str(style).split() if word in _CSS)


def _text(text: Text) -> str:
    cuts = sorted({end for span in text.spans for end in span[:2]})
    pieces = [piece for piece in text.divide(cuts) if piece.plain]
    styles = (_style(" ".join(str(span.style) for span in piece.spans)) for piece in pieces)
    inner = "".join(
        f'<span style="{style}">{_escaped(piece.plain)}</span>'
        for style, piece in zip(styles, pieces, strict=True)
    )
    tag = "pre" if text.no_wrap else "div"
    return f'<{tag} style="white-space:pre-wrap;{_style(text.style)}">{inner or "&nbsp;"}</{tag}>'


def _table(table: Table) -> str:
    rows = [("th", [column.header for column in table.columns])] if table.show_header else []
    rows += [("td", list(cells)) for cells in zip(*(c.cells for c in table.columns), strict=True)]
    lines = (
        "".join(f"<{tag} {_CELL}>{to_html(cell)}</{tag}>" for cell in cells) for tag, cells in rows
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
