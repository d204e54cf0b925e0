"""What programs and scripts depend on may only grow. promised/ holds it, one fact a line."""

import dataclasses
import inspect
import os
import re
import shlex
import shutil
import struct
from pathlib import Path

import pytest

import c_interface
from command import ROOT, probe, rigpipe, run
from products import SHOTS, call, import_package, library_folder, python

HEADERS = ROOT / "src/include"
CXX = shlex.split(os.environ.get("CXX", "c++"))
needs_64_bits = pytest.mark.skipif(struct.calcsize("P") != 8, reason="the layouts are those of 64-bit Linux")


def record(name):
    return Path(__file__).with_name("promised") / f"{name}.txt"


def promised(name):
    return record(name).read_text().splitlines()


def missing(before, now):
    return [line for line in before if line not in now]


@pytest.fixture
def keep(request):
    """Holds the present facts against a record. --update-golden adds new ones, and never takes any away."""

    def check(name, facts, broken=missing):
        facts = list(dict.fromkeys(facts))
        lost, new = broken(promised(name), facts), missing(facts, promised(name))
        if lost:
            pytest.fail(
                f"What {record(name).name} lists was released, and may only grow: new names may come, and "
                "fields after the end of a growing struct. Undo the removal or change of:\n"
                + "\n".join(lost),
                pytrace=False,
            )
        if request.config.getoption("--update-golden"):
            record(name).write_text("".join(f"{line}\n" for line in promised(name) + new))
        elif new:
            pytest.fail(
                f"These are new. If they are to last, add them to {record(name).name} with --update-golden; "
                "for the C API also raise RP_API_REVISION:\n" + "\n".join(new),
                pytrace=False,
            )

    return check


@needs_64_bits
def test_the_c_api(keep):
    keep("c-api", c_interface.facts(HEADERS), c_interface.broken)


@needs_64_bits
@pytest.mark.parametrize(
    ("header", "old", "new", "culprit"),
    [
        ("jobs.h", "int milliseconds", "long milliseconds", "rp_job_wait"),
        ("jobs.h", "RP_API void rp_job_stop", "void rp_job_stop", "rp_job_stop"),
        ("jobs.h", "double seconds;", "int64_t seconds;", "double seconds"),
        ("context.h", "void *user, int level", "int level, void *user", "rp_message_handler"),
        ("table.h", "RP_BAYER_GRBG, RP_BAYER_GBRG", "RP_BAYER_GBRG, RP_BAYER_GRBG", "RP_BAYER_GRBG"),
        ("table.h", "int width, height", "int height, width", "int width"),
        ("table.h", "} rp_frame_info", "int more; } rp_frame_info", "frozen rp_frame_info"),
        ("team.h", "} rp_member", "int more; } rp_member", "int more"),
        ("team.h", "} rp_member", "size_t more; } rp_member", None),
        ("jobs.h", "int milliseconds", "int patience", None),
    ],
)
def test_the_check_tells_a_break_from_growth(header, old, new, culprit):
    copy = Path(shutil.copytree(HEADERS, "include"))
    path = copy / "rigpipe" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    broken = c_interface.broken(promised("c-api"), c_interface.facts(copy))
    assert culprit in "\n".join(broken) if culprit else not broken


def defined_symbols(*arguments):
    return sorted(re.findall(r"^[0-9a-f]+ \w (\S+)$", call("nm", "--defined-only", *arguments), re.M))


def test_the_libraries_export_only_their_own_names(prefix):
    shared, archive = (library_folder(prefix) / f"librigpipe.{kind}" for kind in ("so", "a"))
    assert defined_symbols("-D", shared) == c_interface.function_names(promised("c-api"))
    assert "soname: [librigpipe.so.1]" in call("readelf", "-d", shared, env={"LC_ALL": "C"})
    assert {name[:3] for name in defined_symbols("-g", archive)} == {"rp_"}


def compiler_for(standard):
    if "++" not in standard:
        return [*c_interface.CC, "-x", "c", f"-std={standard}"]
    if not shutil.which(CXX[0]):
        pytest.skip("no C++ compiler")
    return [*CXX, "-x", "c++", f"-std={standard}"]


@pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++20"])
def test_each_header_compiles_alone(standard):
    names = [path.name for path in (HEADERS / "rigpipe").glob("*.h")]
    for name in names:
        Path(name).write_text(f"#include <rigpipe/{name}>\n" * 2)
    strict = ("-Wall", "-Wextra", "-Wundef", "-pedantic", "-Werror")
    call(*compiler_for(standard), *strict, "-fsyntax-only", "-I", HEADERS, *names)


def test_cpp_finds_every_function_through_one_header(prefix):
    uses = "".join(f"(void *){name}," for name in c_interface.function_names(promised("c-api")))
    main = "int main() { return rp_api_revision() != RP_API_REVISION; }"
    Path("all.cpp").write_text(f"#include <rigpipe/rigpipe.h>\nvoid *all[] = {{{uses}}};\n{main}\n")
    folder = library_folder(prefix)
    flags = (f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lrigpipe")
    call(*compiler_for("c++11"), "all.cpp", *flags)
    call("./a.out")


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
    keep("stages", stage_facts())


def json_facts(path, value):
    kind = type(value).__name__
    yield f"{path}: {'number' if kind in ('int', 'float') else kind}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from json_facts(f"{path}.{key}", member)
    elif isinstance(value, list):
        yield from json_facts(f"{path}[]", value[0])


def test_the_keys_of_the_report_and_of_probe(keep):
    live = run("synthetic:2", "--size", "8x8", "--fps", 50, "--frames", 5).report
    Path("2.png").touch()
    failed = run(f"a={SHOTS}/sky", "b=2.png", "--shard", "0/1", status=1).report
    keep(
        "json",
        [*json_facts("report", live), *json_facts("report", failed), *json_facts("probe", probe(SHOTS))],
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


def class_facts(name, cls, public):
    own = [base for base in cls.__mro__ if base.__module__.startswith("rigpipe")]
    parents = [parent for base in own for parent in base.__bases__ if parent is not object]
    yield from (
        f"{name} is a {parent.__name__}" for parent in parents if parent not in own or parent in public
    )
    for base in own:
        yield from (f"{name}.{key}" for key in inspect.get_annotations(base) if not key.startswith("_"))
        for key, member in vars(base).items() if not dataclasses.is_dataclass(base) else ():
            # Only a Pipeline is made by its user.
            if re.fullmatch(r"_[^_].*", key) or (key == "__init__" and base.__name__ != "Pipeline"):
                continue
            if inspect.isfunction(member):
                yield from function_facts(f"{name}.{key}", member)
            elif isinstance(member, property) or not key.startswith("__"):
                yield f"{name}.{key}"


def test_the_python_package(keep):
    package = import_package()
    public = {name: getattr(package, name) for name in package.__all__}
    assert sorted(public) == [name for name in dir(package) if not name.startswith("_")]
    assert {member.__module__ for member in public.values()} == {"rigpipe"}
    facts = [*public, *(name for name in ["__version__"] if hasattr(package, name))]
    for name, member in public.items():
        facts += (
            class_facts(name, member, public.values())
            if inspect.isclass(member)
            else function_facts(name, member)
        )
    keep("python", facts)


def test_the_python_package_refuses_an_extension_of_another_revision():
    script = """
import importlib, rigpipe
rigpipe._core.api_revision += 1
try:
    importlib.reload(rigpipe)
except ImportError as error:
    print(error)
"""
    assert "install the package again" in python("-c", script)
