"""The chart of docs/performance.md shows that page's figures."""

from xml.etree import ElementTree

import pytest

from bench import chart

PAGE = """
## On the GPU

| Workload | ms per set | Limit, ms |
|---|---|---|
| alone | 9 | 9 |
| paired | 2 | 1 |

| Workload | Peer | Peer, ms |
|---|---|---|
| paired | <R&D> | 8 |

## On the CPU
"""


def test_bars_are_in_proportion():
    drawn = ElementTree.fromstring(chart.draw(PAGE))
    _, ours, theirs = (bar.get("width") for bar in drawn.findall("{*}rect"))
    assert float(theirs) / float(ours) == pytest.approx(4)
    assert [label.text for label in drawn.findall("{*}text")][1:-1] == [
        "paired",
        "rigpipe",
        "2",
        "<R&D>",
        "8",
    ]


def test_the_chart_is_up_to_date():
    stored = chart.PAGE.with_suffix(".svg").read_text()
    assert stored == chart.draw(chart.PAGE.read_text()), "draw it again: python3 tests/bench/chart.py"
