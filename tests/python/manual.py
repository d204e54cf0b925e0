"""Reads the manual: its pages, their links and their blocks of code."""

import re
import textwrap
from dataclasses import dataclass

from command import ROOT

FENCED = r"^(?P<margin> *)```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^(?P=margin)```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?:    .*\n|\n(?=    ))+)"
CODE = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    heading: str
    language: str  # empty for an indented block
    text: str


def pages(root=ROOT):
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def prose(page):
    return CODE.sub("", page.read_text())


def headings(text):
    return re.findall(r"^#+ (.*)", text, re.MULTILINE)


def blocks(page):
    text = page.read_text()
    for match in CODE.finditer(text):
        heading = headings(CODE.sub("", text[: match.start()]))[-1]
        code = textwrap.dedent(match["fenced"] or match["indented"])
        yield Block(page.name, heading, match["language"] or "", code)


def anchors(page):
    """As GitHub makes them."""
    names = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings(prose(page))]
    return {name + (f"-{count}" if count else "") for name in names for count in range(names.count(name))}


def links(page):
    """(file, anchor), without those to the web."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not re.match(r"https?://", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


def broken_links(root):
    return [
        f"{page.name}: {target.name}#{anchor}"
        for page in pages(root)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
