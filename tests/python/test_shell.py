"""The installed man page, and completion in real shells."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from command import TIMEOUT, rigpipe
from products import call, need


def printed(*arguments):
    return rigpipe(*arguments).stdout.decode()


COMMANDS = ["run", "probe", "calibrate", "align", "stages", "devices", "bench"]


def stage_names():
    return re.findall(r"^[a-z]\w*", printed("stages").split("\n\n")[0], re.MULTILINE)


def test_the_man_page_has_no_warnings_and_all_of_the_help(prefix):
    need("man", "groff")
    pages = {}
    for width in (80, 2000):
        env = os.environ | {"MANWIDTH": str(width), "LC_ALL": "C.UTF-8"}
        command = ["man", "--warnings=w", "-M", Path(prefix) / "share/man", "rigpipe"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        pages[width] = " ".join(done.stdout.split())
    assert "@" not in re.sub(r"\w@\w", "", pages[80])

    lines = printed("stages", *stage_names()).splitlines() + printed("--version").splitlines()
    for command in COMMANDS:
        usage, *rest = printed(command, "--help").split("\n\n")[:3]
        lines += [usage.removeprefix("usage: "), *"\n".join(rest).splitlines()]
    assert len(lines) > 200
    assert [line for line in lines if " ".join(line.replace("`", "").split()) not in pages[2000]] == []
    assert pages[2000].count("--threads N") == 1


@pytest.fixture
def offers(prefix):
    def ask(*words):
        script = Path(prefix) / "share/bash-completion/completions/rigpipe"
        lines = call("bash", script, Path(prefix) / "bin/rigpipe", *words).splitlines()[2:]
        return dict(line.split("\t") for line in lines)

    return ask


def test_every_command_option_and_stage_is_offered(offers):
    assert list(offers("")) == COMMANDS
    for command in COMMANDS:
        options = re.findall(r"^  (?:-\w, )?(--\S+)", printed(command, "--help"), re.MULTILINE)
        offered = offers(command, "--")
        assert list(offered) == [*options, "--help"]
        assert all(offered[option] for option in options)
    assert list(offers("stages", "")) == list(offers("run", "-p", "gain 2 | ")) == stage_names()


def test_only_what_fits_is_offered(offers):
    workloads = set(offers("bench", ""))
    assert "develop-large" in workloads
    assert workloads <= set(rigpipe("bench", "none", status=2).stderr.split(":")[-1].split())
    assert list(offers("run", "--backend", "")) == ["auto", "cuda", "cpu"]
    assert list(offers("run", "-p", "gamma ")) == ["srgb"]
    for words in (["run", "--bits"], ["devices"], ["calibrate"], ["nothing"], ["probe", "-p"]):
        assert offers(*words, "") == {}
    assert offers("run", "-p", "nothing ") == offers("run", "-p", "gamma srgb s") == {}


# What is typed before Tab, and what Tab adds. Shells differ in whether a space follows.
CASES = [
    ("cali", "brate"),
    ("--ver", "sion"),
    ("run shots --bay", "er"),
    ("run --bayer rg", "gb"),
    ("run --bayer=rg", "gb"),
    ("run --bayer left=rg", "gb"),
    ("run --overwrite sho", "ts/"),
    ("run left=sho", "ts/"),
    ("run --config jo", "b.yaml"),
    ("run --output=sho", "ts/"),
    ("run --bits sho", ""),
    ("calibrate --darks sho", "ts/"),
    ("stages demo", "saic"),
    ("bench stream-l", "arge"),
    ("run -p demo", "saic"),
    ("run -p 'demo", "saic"),
    ("run 'my shots' -p 'dark \"a b.tif\" | demosaic bil", "inear"),
    ('run --pipeline="gain 2|demo', "saic"),
    ("run -p 'colormap viri", "dis"),
    ("run -p 'dark sho", "ts/"),
    ("run -p 'dark shots/da", "rk.tif"),
    ("run -p 'undistort job.yaml zo", "om="),
    ("run -p 'undistort job.yaml model@left=fi", "sheye"),
    ("run '$(touch ran)' sho", "ts/"),
    ("run -p 'gain $(touch ran) `touch ran` | demo", "saic"),
]

# Ctrl-T saves the line to a file, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile"],
        "source $SHARE/bash-completion/completions/rigpipe; "
        """bind -x '"\\C-t": echo "$READLINE_LINE" >>lines; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "--no-rcs"],
        "fpath+=($SHARE/zsh/*); autoload compinit; compinit -u -D; "
        "note() { print -r -- $BUFFER >>lines; BUFFER=; }; zle -N note; bindkey -e '^T' note",
    ),
}


def lines_after_tab(shell, env):
    command, setup = SHELLS[shell]
    terminal, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    )
    os.close(theirs)
    lines = Path("lines")

    def send(keys, count):
        os.write(terminal, keys.encode())
        for _ in range(TIMEOUT * 50):
            if lines.exists() and lines.read_text().count("\n") == count:
                return
            if select.select([terminal], [], [], 0.02)[0]:
                os.read(terminal, 65536)
        pytest.fail(f"{shell} did not answer to {keys!r}")

    try:
        send(f"{setup}; touch lines\n", 0)
        for count, (typed, _) in enumerate(CASES, 1):
            send(f"rigpipe {typed}\t\x14", count)
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
    return lines.read_text().splitlines()


@pytest.fixture
def env(prefix):
    Path("shots").mkdir()
    Path("shots/dark.tif").touch()
    Path("job.yaml").touch()
    path = f"{prefix}/bin:{os.environ['PATH']}"
    yield {"PATH": path, "SHARE": f"{prefix}/share", "HOME": os.getcwd(), "TERM": "xterm"}
    assert not Path("ran").exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell, env):
    need(shell)
    # Where a quote opens within a word, zsh replaces it with backslashes.
    lines = [line.replace("=gain\\ 2\\|", '="gain 2|') for line in lines_after_tab(shell, env)]
    assert [line.rstrip(" ") for line in lines] == [f"rigpipe {typed}{added}" for typed, added in CASES]


def test_fish(env):
    """Fish offers whole words, and quotes them itself."""
    need("fish")
    script = "set fish_complete_path $SHARE/fish/*; for line in $argv; complete -C $line; echo; end"
    lines = [f"rigpipe {typed}" for typed, _ in CASES]
    answers = re.findall(r"((?:.+\n)*)\n", call("fish", "--no-config", "-c", script, *lines, env=env))
    for (typed, added), answer in zip(CASES, answers, strict=True):
        words = [line.split("\t")[0] for line in answer.splitlines()]
        assert len(words) == bool(added), (typed, words)
        assert re.sub("['\"]", "", typed + added).endswith(re.sub("['\"]", "", "".join(words))), typed
