"""The records in promised/: facts of the releases so far, one a line."""

from pathlib import Path


def path_of(record):
    return Path(__file__).with_name("promised") / f"{record}.txt"


def recorded(record):
    return path_of(record).read_text().splitlines()


def lost(before, now):
    now = set(now)
    return [line for line in before if line not in now]


def add_to(record, facts):
    """Never takes a line away."""
    before = recorded(record) if path_of(record).exists() else []
    path_of(record).write_text("".join(f"{line}\n" for line in dict.fromkeys([*before, *facts])))
