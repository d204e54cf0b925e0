"""The Debian packages, made from the build under test and unpacked."""

import re
from pathlib import Path

import pytest

from command import BINARY, ROOT, rigpipe
from installation import LEGAL, MODULES, assert_copies, check_documents, check_modules, files_in
from products import IS_SANITIZED, SHOTS, call, need, soname

CONFIG = BINARY.parent / "CPackConfig.cmake"


def field(package, name):
    return call("dpkg-deb", "--field", package, name).strip()


@pytest.mark.skipif(IS_SANITIZED or not CONFIG.exists(), reason="needs a build folder without sanitizers")
def test_the_packages():
    need("dpkg-shlibdeps", "file")
    call("cpack", "--config", CONFIG, "-B", Path("packages").resolve())
    packages = {field(path, "Package"): path for path in Path("packages").glob("*.deb")}
    has_mpi = (BINARY.parent / "rigpipe-mpi").exists()
    assert set(packages) == {"rigpipe", *["rigpipe-mpi"] * has_mpi, *(f"rigpipe-{name}" for name in MODULES)}
    for name, path in packages.items():
        call("dpkg-deb", "--raw-extract", path, name)
        listing = call("dpkg-deb", "--contents", path).splitlines()
        assert [line for line in listing if not re.match(r"(.rw.r-.r-.|lrwxrwxrwx) root/root ", line)] == []

    version = field(packages["rigpipe"], "Version")
    needs = field(packages["rigpipe"], "Depends") + field(packages["rigpipe"], "Recommends")
    assert "libpng" in needs
    assert not re.search("mpi|cuda|nvidia|nvrtc|python|libav|libraw|aravis|gstreamer|sqlite", needs)
    soversion = soname(BINARY.with_name("librigpipe.so")).rpartition(".")[2]
    assert Path("rigpipe/DEBIAN/shlibs").read_text() == f"librigpipe {soversion} rigpipe (>= {version})\n"

    files = {re.sub(r"^lib/[^/]*-linux-[^/]*/", "lib/", name) for name in files_in("rigpipe/usr")}
    assert files >= {
        "bin/rigpipe",
        "lib/librigpipe.a",
        "lib/librigpipe.so",
        f"lib/librigpipe.so.{soversion}",
        "lib/cmake/rigpipe/rigpipe-config.cmake",
        "lib/pkgconfig/rigpipe.pc",
        "share/man/man1/rigpipe.1.gz",
        "share/bash-completion/completions/rigpipe",
        "share/fish/vendor_completions.d/rigpipe.fish",
        "share/zsh/vendor-completions/_rigpipe",
        *(f"include/{name}" for name in files_in(ROOT / "src/include")),
        *(f"share/doc/rigpipe/docs/{name}" for name in files_in(ROOT / "docs")),
    }
    assert [name for name in files if "rigpipe-mpi" in name] == []
    manual = Path("rigpipe/usr/share/doc/rigpipe")
    check_documents("rigpipe/usr")
    for name in packages:
        folder = Path(name, "usr/share/doc", name)
        assert_copies(folder, ["CHANGELOG.md", *LEGAL])
        assert (ROOT / "NOTICE").read_text() in (folder / "copyright").read_text()

    assert call("rigpipe/usr/bin/rigpipe", "--version") == f"rigpipe {version}\n"
    job = ["--bayer", "rggb", "--backend", "cpu", "-p", "demosaic | stats -"]
    printed = call("rigpipe/usr/bin/rigpipe", "run", manual / "samples/shots", *job)
    assert printed == rigpipe("run", SHOTS, *job).stdout.decode()

    assert [name for name in files if name.startswith("lib/rigpipe/")] == []
    for name in MODULES:
        assert field(packages[f"rigpipe-{name}"], "Depends").startswith(f"rigpipe (= {version}), ")
        call("dpkg-deb", "--extract", packages[f"rigpipe-{name}"], "rigpipe")
    check_modules(["rigpipe/usr/bin/rigpipe", "run"])

    if has_mpi:
        assert files_in("rigpipe-mpi/usr") == {
            "bin/rigpipe-mpi",
            "share/man/man1/rigpipe-mpi.1.gz",
            *(f"share/doc/rigpipe-mpi/{name}" for name in ("copyright", "CHANGELOG.md", *LEGAL)),
        }
        assert re.match(rf"rigpipe \(= {version}\), .*mpi", field(packages["rigpipe-mpi"], "Depends"))
