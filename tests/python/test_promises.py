"""The names that a release's manual showed are still there. New names and unshown ones are free."""

import dataclasses
import functools
import inspect
import re
from pathlib import Path

import pytest

from c_interface import HEADERS, changed_headers, source_facts
from command import ROOT, probe, rigpipe, run
from manual import pages
from products import SHOTS, import_package
from records import add_to, lost, recorded

SAMPLES = ("means.c", "peaks.cu", "children.cu", "raw_kernel.py", "torch_model.py")
# The manual shows these in use: as a call, a loop, a `with`, an index, or an array's way into a library.
PROTOCOLS = {
    "__init__",
    "__call__",
    "__iter__",
    "__next__",
    "__enter__",
    "__exit__",
    "__getitem__",
    "__len__",
    "__array__",
    "__dlpack__",
    "__dlpack_device__",
}


@functools.cache
def shown():
    """The words of the manual and of its sample programs."""
    text = "".join(path.read_text() for path in [*pages(), *(ROOT / "samples" / name for name in SAMPLES)])
    return {*re.findall(r"\w+", text), *re.findall(r"\w+\.\w+", text)}


@pytest.fixture
def keep(request):
    """Fails if a recorded fact is gone. --record-release adds those that the manual shows now."""

    def check(record, facts, is_shown=lambda _: True):
        facts = list(facts)
        if gone := lost(recorded(record), facts):
            pytest.fail(
                "A release's manual showed these. Keep them; or, if users gain by the break, give the "
                f"upgrade step in CHANGELOG.md and take them out of promised/{record}.txt:\n"
                + "\n".join(gone),
                pytrace=False,
            )
        if request.config.getoption("--record-release"):
            add_to(record, filter(is_shown, facts))

    return check


def test_the_c_api(keep):
    facts = source_facts(HEADERS)
    keep("c-api", facts, lambda line: facts[line] & shown())


@pytest.mark.parametrize(
    ("header", "old", "new", "culprit"),
    [
        ("jobs.h", "int milliseconds", "double *seconds", "rp_job_wait"),
        ("jobs.h", "RP_API void rp_job_stop", "void rp_job_stop", "rp_job_stop"),
        ("jobs.h", "double seconds;", "int64_t seconds;", "double seconds"),
        ("context.h", "void *user, int level", "int level, void *user", "rp_message_handler"),
        ("table.h", "RP_BAYER_GRBG,", "", "RP_BAYER_GRBG"),
        ("kernel.cuh", "rp_has_pixel", "rp_is_inside", "rp_has_pixel"),
        ("table.h", "RP_BAYER_GRBG, RP_BAYER_GBRG", "RP_BAYER_GBRG, RP_BAYER_GRBG", None),
        ("table.h", "int width, height", "int more, height, width", None),
        ("jobs.h", "RP_API void rp_job_stop", "RP_API int rp_more(void); RP_API void rp_job_stop", None),
        ("jobs.h", "int milliseconds", "int patience", None),
        ("context.h", "rp_option_at", "rp_nth_option", None),
    ],
)
def test_only_a_break_of_a_shown_name_is_found(header, old, new, culprit):
    gone = lost(recorded("c-api"), source_facts(changed_headers(header, old, new)))
    assert culprit in "\n".join(gone) if culprit else not gone


def choices(takes):
    """The words of "auto|cuda|cpu"; a placeholder such as FILE has none."""
    return [word for word in takes.split("|") if re.fullmatch(r"[a-z0-9_]+", word)]


def command_facts():
    for command in re.findall(r"^  (\w+)  ", rigpipe("--help").stdout.decode(), re.M):
        yield command
        usage = rigpipe(command, "--help").stdout.decode()
        for short, name, takes in re.findall(r"^  (?:(-\w), )?(--[\w-]+)(?: (\S+))?", usage, re.M):
            yield f"{command} {name}{' VALUE' if takes else ''}"
            yield from (f"{command} {name} {word}" for word in choices(takes))
            if short:
                yield f"{command} {short} is {name}"


def test_the_commands_and_their_options(keep):
    """The man page shows all that --help does."""
    keep("commands", command_facts())


def stage_facts():
    for name, stage in import_package().stages().items():
        yield name
        for key, option in stage.options.items():
            yield f"{name} {key}"
            if not option.required:
                yield f"{name} {key} is " + (
                    f"{option.default} unless given" if option.default else "optional"
                )
            yield from (f"{name} {key}={word}" for word in choices(option.takes))


def test_the_stages_and_their_options(keep):
    """docs/stages.md shows them all."""
    keep("stages", stage_facts())


def json_facts(path, value):
    kind = type(value).__name__
    yield f"{path}: {'number' if kind in ('int', 'float') else kind}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from json_facts(f"{path}.{key}", member)
    elif isinstance(value, list) and value:
        yield from json_facts(f"{path}[]", value[0])


def test_the_keys_of_the_report_and_of_probe(keep):
    live = run("synthetic:2", "--size", "8x8", "--fps", 50, "--frames", 5).report
    Path("2.png").touch()
    failed = run(f"a={SHOTS}/sky", "b=2.png", "--shard", "0/1", status=1).report
    keep(
        "json",
        [*json_facts("report", live), *json_facts("report", failed), *json_facts("probe", probe(SHOTS))],
        lambda line: set(re.findall(r"[a-z]\w*", line.partition(":")[0])) <= shown(),
    )


def function_facts(name, function):
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    needed = [
        one for one in parameters if one.default is one.empty and "variadic" not in one.kind.description
    ]
    yield f"{name}() needs {len(needed)}"
    for place, one in enumerate(parameters):
        spelling = "" if one.kind is one.POSITIONAL_ONLY or one.kind is one.VAR_KEYWORD else f" {one.name}"
        position = f" {place}" if "positional" in one.kind.description else ""
        default = "" if one.default is one.empty else f" = {one.default!r}"
        yield f"{name}() {one.kind.description}{position}{spelling}{default}"


def class_facts(name, cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("rigpipe")]
    yield from (
        f"{name} is a {base.__name__}" for base in cls.__mro__[1:] if base.__name__ in ("Error", "ValueError")
    )
    for base in own:
        members = {} if dataclasses.is_dataclass(base) else vars(base)
        for key in [*inspect.get_annotations(base), *members]:
            # Only a Pipeline is made by its user.
            if re.fullmatch(r"_[^_].*", key) or (key == "__init__" and base.__name__ != "Pipeline"):
                continue
            yield f"{name}.{key}"
            if inspect.isfunction(members.get(key)) and key not in PROTOCOLS - {"__init__", "__call__"}:
                yield from function_facts(f"{name}.{key}", members[key])


def test_the_python_package(keep):
    package = import_package()
    public = {name: getattr(package, name) for name in package.__all__}
    assert sorted(public) == [name for name in dir(package) if not name.startswith("_")]
    assert {member.__module__ for member in public.values()} == {"rigpipe"}
    facts = list(public)
    for name, member in public.items():
        facts += class_facts(name, member) if inspect.isclass(member) else function_facts(name, member)
    keep("python", facts, lambda line: set(re.findall(r"\w+", line.split()[0])) <= shown() | PROTOCOLS)
