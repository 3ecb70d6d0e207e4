"""Millpond inside another CMake project."""

import json

import jobs
import pytest
from jobs import run


@pytest.fixture(scope="module")
def host(repository, tmp_path_factory):
    """The build folder of a project on a machine where pkg-config finds nothing."""
    folder = tmp_path_factory.mktemp("host")
    options = ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
    jobs.build_consumer(folder, f"-DREPOSITORY={repository.as_uri()}", *options)
    return folder


def test_both_libraries_work(host, prefix):
    jobs.check_consumer(host, jobs.emulator(prefix))


def test_only_the_library_is_built(host):
    built = {path.name for path in (host / "_deps/millpond-build").rglob("*") if path.is_file()}
    assert "libmillpond.a" in built
    assert not built & {"millpond", "libcuda.so.1", "first_block"}


def test_the_host_keeps_its_settings(host):
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (host / "CMakeCache.txt").read_text()
    assert not list(host.glob("CPack*"))
    commands = json.loads((host / "compile_commands.json").read_text())
    own = [entry["command"] for entry in commands if entry["file"] == str(jobs.FIRST_BLOCK)]
    assert len(own) == 2
    for flag in ("-Wconversion", "-D_GNU_SOURCE", "-std=", "millpond-src/src"):
        assert flag not in " ".join(own)


def test_the_command_works_on_request_whatever_the_hosts_habits(repository, tmp_path):
    habits = (
        "-DCMAKE_BUILD_TYPE=Debug",
        "-DCMAKE_DEBUG_POSTFIX=d",
        "-DCMAKE_C_VISIBILITY_PRESET=hidden",
        "-DBUILD_SHARED_LIBS=ON",
        f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tmp_path}/programs",
        f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={tmp_path}/libraries",
    )
    source = f"-DREPOSITORY={repository.as_uri()}"
    jobs.build_consumer(tmp_path, source, "-DMILLPOND_COMMAND=ON", *habits)
    guest = tmp_path / "_deps/millpond-build"
    jobs.check_command(guest / "bin/millpond", guest)


def test_it_is_installed_only_on_request(host, tmp_path):
    run("cmake", "--install", host, "--prefix", tmp_path / "plain")
    assert jobs.files_under(tmp_path / "plain") == {"bin/with_millpond_static"}
    run("cmake", host, "-DMILLPOND_INSTALL=ON")
    run("cmake", "--install", host, "--prefix", tmp_path / "asked")
    assert {"lib/libmillpond.so.0", "include/millpond.h"} <= jobs.files_under(tmp_path / "asked")
