"""What every kind of installation must hold."""

import shutil
import tempfile
from pathlib import Path

from command import BINARY, ROOT, run
from images import read_image
from manual import blocks, broken_links
from products import SHOTS, call

LEGAL = ("LICENSE", "NOTICE")
DOCUMENTS = ("README.md", "CHANGELOG.md", *LEGAL)
MODULES = sorted(path.name.partition("-")[0] for path in BINARY.parent.glob("modules/*.so"))


def assert_copies(folder, names):
    for name in names:
        assert Path(folder, name).read_bytes() == (ROOT / name).read_bytes(), name


def files_in(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if not path.is_dir()}


def check_documents(prefix):
    """The documents are installed, their links hold, and the README's first job runs as typed."""
    prefix = Path(prefix).resolve()
    folder = prefix / "share/doc/rigpipe"
    assert_copies(folder, DOCUMENTS)
    assert broken_links(folder) == []

    job = next(block.text for block in blocks(folder / "README.md") if block.heading == "A first job")
    home, before = tempfile.mkdtemp(dir=Path.cwd()), files_in(prefix)
    env = {"HOME": home, "PATH": str(prefix / "bin")}
    call(shutil.which("bash"), "-ec", f'cd "$0"\n{job}', folder, env=env)
    assert files_in(prefix) == before, "users may not be able to write there"
    for shot in SHOTS.glob("*/*.png"):
        picture = Path(home, "rigpipe-out", shot.relative_to(SHOTS)).with_suffix(".jpg")
        assert read_image(picture).shape == (*read_image(shot).shape, 3)


def check_modules(command, env=None):
    """The command, which takes an input as its last word, reads a video. All modules are found alike."""
    if "video" not in MODULES:
        return
    if not Path("clip.mkv").exists():
        run("synthetic:1", "--size", "32x32", "--frames", 2, "-o", "clip.mkv")
    call(*command, "clip.mkv", env=env)
