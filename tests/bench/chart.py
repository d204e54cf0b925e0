"""Draws docs/performance.svg from the tables of docs/performance.md: each workload beside its peers."""

from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
SECTIONS = "On the GPU", "On the CPU"
WIDTH, LABELS, LONGEST_BAR, ROW = 760, 320, 340, 18
OURS, THEIRS = "#1f6fb2", "#9aa3ad"


def rows(page: str, section: str) -> Iterator[dict[str, str]]:
    """The rows of all of a section's tables, by their headings."""
    for block in page.split(f"\n## {section}\n")[1].split("\n## ")[0].split("\n\n"):
        cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.strip().splitlines()]
        if block.strip().startswith("| Workload |"):
            yield from (dict(zip(cells[0], row, strict=True)) for row in cells[2:])


def label(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 12:.0f}" {style}>{escape(words)}</text>'


def draw_workload(y: int, own: dict[str, str], peers: list[dict[str, str]]) -> Iterator[str]:
    bars = [
        ("rigpipe", own["ms per set"], OURS),
        *((peer["Peer"], peer["Peer, ms"], THEIRS) for peer in peers),
    ]
    scale = LONGEST_BAR / max(float(ms) for _, ms, _ in bars)
    yield label(10, y, own["Workload"], 'font-weight="bold"')
    for row, (name, ms, colour) in enumerate(bars):
        top, length = y + ROW * row, scale * float(ms)
        yield label(LABELS - 8, top, name, 'text-anchor="end"')
        yield f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="{ROW - 3}" fill="{colour}"/>'
        yield label(LABELS + length + 6, top, ms)
    limit = LABELS + scale * float(own["Limit, ms"])
    yield f'<path d="M{limit:.1f} {y - 2}v{ROW * len(bars) + 1}" stroke="#d1495b" stroke-width="1.5"/>'


def draw(page: str) -> str:
    parts, y = [], 10
    for section in SECTIONS:
        title = f"{section}: ms per set, each workload to its own scale. The red line is the memory limit."
        parts.append(label(10, y, title, 'font-size="14"'))
        y += 30
        table = list(rows(page, section))
        for own in (row for row in table if "Limit, ms" in row):
            peers = [row for row in table if "Peer" in row and row["Workload"] == own["Workload"]]
            if peers:
                parts += draw_workload(y, own, peers)
                y += ROW * (len(peers) + 1) + 12
        y += 10
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(draw(PAGE.read_text()))
