"""The sdist, the wheel that is built from it, that wheel made portable, and a git URL."""

import platform
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import jobs
import pytest
from jobs import run

ALLOCATE = """
import ctypes, millpond
from millpond import _torch_hooks

library = ctypes.CDLL("libmillpond.so.0")
assert library.millpond_malloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4096), None) == 0
assert millpond.stats().requested_bytes == 4096
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libmillpond.so" in line})
"""


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    (path,) = dist.glob("*.whl")
    return path


def install(*arguments):
    """Makes an environment in the working folder, and returns the package's native part."""
    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    run(sys.executable, "-m", "pip", "--python", "environment/bin/python", "install", *arguments)
    (native,) = Path.cwd().glob("environment/lib/*/site-packages/millpond/_native")
    return native


def check_package(native):
    loaded = run("environment/bin/python", "-c", ALLOCATE, LD_LIBRARY_PATH=jobs.emulator(native))
    assert loaded.split() == [str(native / "lib/libmillpond.so.0")]


def check_package_and_command(native):
    check_package(native)
    jobs.check_command("environment/bin/millpond", native)


def test_the_sdist_has_no_traces_or_tests(dist, version):
    with tarfile.open(dist / f"millpond-{version}.tar.gz") as archive:
        names = archive.getnames()
    assert f"millpond-{version}/LICENSE" in names
    assert not [name for name in names if name.endswith(".csv") or "/tests/" in name]


def test_the_wheel_serves_every_python_with_one_library(wheel, version):
    assert wheel.name == f"millpond-{version}-py3-none-linux_{platform.machine()}.whl"
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"millpond/py.typed", "millpond/_native/include/millpond.h"} <= set(names)
    assert {name for name in names if re.search(r"\.(so|a)\b", name)} == {
        "millpond/_native/lib/libmillpond.so.0",
        "millpond/_native/lib/millpond/libmillpond_torch.so",
        "millpond/_native/lib/millpond/dropin/libcuda.so.1",
        "millpond/_native/lib/millpond/emulator/libcuda.so.1",
    }


def test_the_wheel_works(wheel):
    check_package_and_command(install("--no-index", wheel))


def test_the_repaired_wheel_carries_the_commands_libraries(wheel, tmp_path):
    run("auditwheel", "repair", "--exclude", "libmillpond-driver.so", wheel)
    (repaired,) = tmp_path.glob("wheelhouse/*-py3-none-manylinux*.whl")
    native = install("--no-index", repaired)
    check_package_and_command(native)
    needs = run("ldd", native / "bin/millpond")
    for library in ("libdw", "libelf", "libjansson"):
        assert re.search(rf"{library}\S* => \S*/millpond\.libs/", needs)


def test_a_git_url_works(repository):
    # Without optimisation it builds in half the time.
    setting = "--config-settings=cmake.build-type=Debug"
    check_package_and_command(install(setting, f"git+{repository.as_uri()}"))


def test_the_sdist_installs_without_the_command(dist):
    settings = ("cmake.build-type=Debug", "cmake.define.MILLPOND_COMMAND=OFF")
    (sdist,) = dist.glob("*.tar.gz")
    check_package(install(*(f"--config-settings={setting}" for setting in settings), sdist))
    assert "built without the command" in run("environment/bin/millpond", status=1)
