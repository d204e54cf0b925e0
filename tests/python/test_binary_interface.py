"""The libraries and headers as a compiler and the loader see them. A layout changes only with the soname."""

import os
import re
import shlex
import shutil
import struct
from pathlib import Path

import pytest

from c_interface import CC, HEADERS, binary_facts, changed_headers, function_names
from command import ROOT
from products import call, library_folder, soname
from records import add_to, lost, path_of, recorded

CXX = shlex.split(os.environ.get("CXX", "c++"))


@pytest.mark.skipif(struct.calcsize("P") != 8, reason="the layouts are those of 64-bit Linux")
def test_the_layouts_are_those_recorded_for_the_soname(prefix, request):
    name, facts = soname(library_folder(prefix) / "librigpipe.so"), binary_facts(HEADERS)
    if request.config.getoption("--record-release"):
        add_to(name, facts)
    assert path_of(name).exists(), f"record the layouts of {name} with --record-release"
    if gone := lost(recorded(name), facts):
        pytest.fail(
            f"Programs that were built against {name} depend on these. Undo the change; or raise soversion "
            "in cmake/library.cmake, replace the record by --record-release, and say so in CHANGELOG.md:\n"
            + "\n".join(gone),
            pytrace=False,
        )
    assert f"`{name}`" in (ROOT / "docs/c-api.md").read_text()


@pytest.mark.parametrize(
    ("header", "old", "new", "culprit"),
    [
        ("jobs.h", "int milliseconds", "long milliseconds", "rp_job_wait"),
        ("jobs.h", "double seconds;", "int64_t seconds;", "rp_counts"),
        ("table.h", "RP_BAYER_GRBG, RP_BAYER_GBRG", "RP_BAYER_GBRG, RP_BAYER_GRBG", "RP_BAYER_GRBG"),
        ("table.h", "int width, height", "int height, width", "rp_frame_info"),
        ("table.h", "} rp_frame_info", "int more; } rp_frame_info", "rp_frame_info"),
        ("stages.h", "} rp_stage_info", "int in_the_padding; } rp_stage_info", "rp_stage_info"),
        ("launch.h", "int cameras;", "int more, cameras;", None),
        ("table.h", "RP_BAYER_BGGR", "RP_BAYER_BGGR, RP_BAYER_MORE", None),
        ("jobs.h", "} rp_counts;", "} rp_counts; typedef struct rp_more { int n; } rp_more;", None),
        ("jobs.h", "RP_API void rp_job_stop", "RP_API int rp_more(void); RP_API void rp_job_stop", None),
    ],
)
def test_a_changed_layout_is_found_and_an_addition_is_free(header, old, new, culprit):
    gone = lost(binary_facts(HEADERS), binary_facts(changed_headers(header, old, new)))
    assert culprit in "\n".join(gone) if culprit else not gone


def defined_symbols(*arguments):
    return sorted(re.findall(r"^[0-9a-f]+ \w (\S+)$", call("nm", "--defined-only", *arguments), re.M))


def test_the_libraries_export_only_their_own_names(prefix):
    shared, archive = (library_folder(prefix) / f"librigpipe.{kind}" for kind in ("so", "a"))
    assert defined_symbols("-D", shared) == function_names(HEADERS)
    assert {name[:3] for name in defined_symbols("-g", archive)} == {"rp_"}


def compiler_for(standard):
    if "++" not in standard:
        return [*CC, "-x", "c", f"-std={standard}"]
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
    uses = "".join(f"(void *){name}," for name in function_names(HEADERS))
    main = "int main() { return rp_api_revision() != RP_API_REVISION; }"
    Path("all.cpp").write_text(f"#include <rigpipe/rigpipe.h>\nvoid *all[] = {{{uses}}};\n{main}\n")
    folder = library_folder(prefix)
    flags = (f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lrigpipe")
    call(*compiler_for("c++11"), "all.cpp", *flags)
    call("./a.out")
