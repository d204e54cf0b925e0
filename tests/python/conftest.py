import shutil

import pytest

from cli import conftest as shared
from cli.conftest import backend, gpu_refusal, own_kernel_cache, pytest_runtest_makereport, surroundings
from command import BINARY, ROOT
from products import IS_SANITIZED, call

__all__ = ["backend", "gpu_refusal", "own_kernel_cache", "pytest_runtest_makereport", "surroundings"]


def pytest_addoption(pluginmanager):
    """Loads the options of tests/cli/conftest.py, under the name that pytest uses, so that it loads once."""
    name = str(ROOT / "tests/cli/conftest.py")
    if not pluginmanager.has_plugin(name):
        pluginmanager.register(shared, name)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation: the one that the command under test is part of, or a new one that has been moved."""
    if (BINARY.parent.parent / "include/rigpipe").is_dir():
        return BINARY.parent.parent
    if IS_SANITIZED:
        pytest.skip("plain programs cannot link a sanitized library")
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BINARY.parent, "--prefix", folder / "first")
    return shutil.move(folder / "first", folder / "moved")
