import os
import shutil
from collections import Counter

import pytest

pytest.register_assert_rewrite("command", "previews", "rigs")

from command import BINARY, DATA, rigpipe  # noqa: E402
from previews import PATIENCE, previews  # noqa: E402

EMULATOR = BINARY.parent / "tests/emulator"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")
    parser.addoption("--update-golden", action="store_true", help="rewrite samples/golden and docs/stages.md")
    parser.addoption("--record-release", action="store_true", help="add what is new to tests/python/promised")
    parser.addoption("--thin", action="store_true", help="of a test's cases past the fifth, run every fifth")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thin"):
        return
    seen, kept, dropped = Counter(), [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        seen[test] += not item.get_closest_marker("gpu")
        (kept if seen[test] <= 5 or seen[test] % 5 == 0 else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_sessionstart():
    if not BINARY.is_file():
        raise pytest.UsageError(f"{BINARY} is not there: build it with tests/run.sh, or set RIGPIPE")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in this run. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_kernel_cache(tmp_path_factory):
    """The workers of one run share it."""
    own = tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RIGPIPE_CACHE_DIR", str(folder / "kernel-cache"))
        yield


@pytest.fixture(scope="session")
def gpu_refusal():
    """Why the command cannot use a GPU here; None if it can."""
    result = rigpipe("run", "synthetic:1", "--frames", 1, "--backend", "cuda", status=None)
    assert result.status in (0, 2), result.stderr
    return result.stderr.strip().splitlines()[-1] if result.status else None


@pytest.fixture(scope="session")
def can_emulate():
    """That takes a build with tests, and NVRTC."""
    job = ("run", "synthetic:1", "--frames", 1, "--backend", "cuda")
    return EMULATOR.is_dir() and not rigpipe(*job, env={"LD_LIBRARY_PATH": str(EMULATOR)}, status=None).status


@pytest.fixture(autouse=True)
def surroundings(request, tmp_path, monkeypatch):
    """Each test runs in an empty folder, and is skipped if what its marks ask for is missing."""
    monkeypatch.chdir(tmp_path)
    if request.node.get_closest_marker("gpu") and (refusal := request.getfixturevalue("gpu_refusal")):
        if request.config.getoption("--no-skips"):
            pytest.skip(refusal)
        if not (request.node.get_closest_marker("emulated") and request.getfixturevalue("can_emulate")):
            pytest.skip("no GPU; tests/gpu.sh says why")
        monkeypatch.setenv("LD_LIBRARY_PATH", str(EMULATOR), prepend=os.pathsep)
    if request.node.get_closest_marker("data") and not DATA.is_dir():
        pytest.skip(f"no real frames in {DATA}; set RIGPIPE_DATA")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.fixture
def preview():
    with previews() as start:
        yield start


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("no chromium; install that package")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, and on anything that the page's policy had to block."""
    problems = []
    with browser.new_page(viewport={"width": 1000, "height": 700}) as opened:
        opened.set_default_timeout(PATIENCE * 1000)
        opened.on("pageerror", problems.append)
        opened.on("console", lambda message: "Policy" in message.text and problems.append(message.text))
        yield opened
    assert not problems
