"""A report as HTML, from the same parts that a terminal shows. Users' text stays text."""

import html
from collections.abc import Callable
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from proofs.report.text import plain_text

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
    rows = [("th", [column.header for column in table.columns])] * table.show_header
    rows += [("td", list(cells)) for cells in zip(*(c.cells for c in table.columns), strict=True)]
    lines = (
        "".join(f"<{tag} {_CELL}>{to_html(cell)}</{tag}>" for cell in cells) for tag, cells in rows
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
