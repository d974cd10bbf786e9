"""The layout of one entry of the text report: a heading, quoted lines with notes beside them, and remarks."""

from functools import partial

from wavesmith.records import Record
from wavesmith.report.terminal import Style, painted

_FARTHEST_NOTE = 100  # one long line does not push the other's note past this column


class Quote(Record):
    label: str  # a line number or an address
    text: str
    style: Style
    note: str
    note_style: Style


class Gap(Record):
    """Stands for the code between two quotes."""

    text: str = ""


class Excerpt(Record):
    title: str
    style: Style
    message: str
    location: str
    rows: list[Quote | Gap]
    remarks: list[str]
    details: tuple[str, ...] = ()  # lines that go on from the last remark

    def drawn(self, colour: bool = False) -> str:
        paint = partial(painted, style=Style.PLAIN, colour=colour)
        margin = partial(paint, style=Style.MARGIN)
        quotes = [row for row in self.rows if isinstance(row, Quote)]
        gutter = max(3, *(len(quote.label) for quote in quotes))
        width = min(max(len(quote.text) for quote in quotes), _FARTHEST_NOTE)
        lines = [
            paint(self.title, style=self.style) + paint(f": {self.message}", style=Style.BOLD),
            margin("  --> ") + paint(self.location),
        ]
        for row in self.rows:
            if isinstance(row, Gap):
                lines.append(margin(f"{'':{gutter}} :") + paint(f"   {row.text}".rstrip()))
            else:
                text = paint(f"{row.text:{width}}     " if row.note else row.text, style=row.style)
                note = paint(row.note, style=row.note_style) if row.note else ""
                lines.append(margin(f"{row.label:>{gutter}} |   ") + text + note)
        lines += [margin(f"{'':{gutter}} = ") + paint(remark) for remark in self.remarks]
        lines += [f"{'':{gutter}}     {paint(detail)}" for detail in self.details]
        return "\n".join(lines)
