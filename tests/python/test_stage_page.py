"""docs/stages.md, which is written from the stages' descriptors."""

import itertools
import re

from command import ROOT
from command import rigpipe as command
from products import import_package

rigpipe = import_package()
PAGE = ROOT / "docs/stages.md"
REWRITE = "build/venv/bin/python -m pytest tests/python/test_stage_page.py --update-golden"
REFERENCE = r"([a-z-]+\.md)(?:#([a-z-]+))?"

INTRODUCTION = f"""<!-- Written from the descriptors in kernels/, by: {REWRITE} -->
# Stages

v is a sample, and white stays unless a stage says otherwise. Every stage takes `only=CAM,...`, and
`key@CAM=VALUE` sets an option for one camera. [Pipelines](pipelines.md) has the syntax, and what a group's
stages have in common. `rigpipe stages NAME` prints a stage's entry."""


def entry(stage):
    """The command's lines, as Markdown."""
    text = command("stages", stage.name).stdout.decode().split("\n\n")[0]
    usage, summary, *rest = (line.strip() for line in text.splitlines())
    options = [line.split(": ", 1) for line in rest[: len(stage.options)]]
    listing = "\n".join(f"- `{option}`: {meaning}" for option, meaning in options)
    return [f"### {stage.name}", f"    {usage}", summary, listing, *rest[len(options) :]]


def page():
    contents, entries = ["| Group | Stages |", "|---|---|"], []
    for group, members in itertools.groupby(rigpipe.stages().values(), lambda stage: stage.group):
        stages = list(members)
        contents.append(f"| {group} | {', '.join(f'[{stage.name}](#{stage.name})' for stage in stages)} |")
        entries += [f"## {group}", *(block for stage in stages for block in entry(stage) if block)]
    body = re.sub(REFERENCE, r"[\1](\g<0>)", "\n\n".join(entries))
    return "\n\n".join([INTRODUCTION, "\n".join(contents), body]) + "\n"


def test_the_page_is_up_to_date(pytestconfig):
    if pytestconfig.getoption("--update-golden"):
        PAGE.write_text(page())
    assert PAGE.read_text() == page(), f"write docs/stages.md again with: {REWRITE}"


def test_the_registry_keeps_each_group_together():
    groups = [group for group, _ in itertools.groupby(stage.group for stage in rigpipe.stages().values())]
    assert len(groups) == len(set(groups)), groups
