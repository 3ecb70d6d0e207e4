"""`cmake --install`, with find_package and pkg-config."""

import shlex

import jobs
from jobs import run


def pkg_config(prefix, *options):
    output = run("pkg-config", *options, "millpond", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    return shlex.split(output)


def test_the_command_works(prefix):
    jobs.check_command(prefix / "bin/millpond", prefix)


def test_every_public_header_is_installed(prefix, repository):
    assert jobs.files_under(prefix / "include") == jobs.files_under(repository / "include")


def test_find_package_gives_both_libraries(prefix, version, tmp_path):
    jobs.build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED_VERSION={version}")
    jobs.check_consumer(tmp_path, jobs.emulator(prefix))


def test_find_package_refuses_a_version_to_come(prefix, version):
    options = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DWANTED_VERSION=99")
    assert f"version: {version}" in run("cmake", jobs.HERE / "consumer", *options, status=1)


def test_pkg_config_links_the_shared_library(prefix, version):
    assert pkg_config(prefix, "--modversion") == [version]
    run("cc", jobs.FIRST_BLOCK, *pkg_config(prefix, "--cflags", "--libs"))
    folders = [*pkg_config(prefix, "--variable=libdir"), jobs.emulator(prefix)]
    jobs.check_first_block("./a.out", *folders)


def test_pkg_config_links_the_static_library(prefix):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    flags[flags.index("-lmillpond")] = "-l:libmillpond.a"
    run("cc", jobs.FIRST_BLOCK, *flags)
    jobs.check_first_block("./a.out", jobs.emulator(prefix))


def test_a_missing_library_is_named_with_the_way_round(repository, tmp_path):
    nothing = {"PKG_CONFIG_LIBDIR": tmp_path, "PKG_CONFIG_PATH": ""}
    output = run("cmake", repository, status=1, **nothing)
    assert "libdw, libelf, jansson" in output
    assert "-DMILLPOND_COMMAND=OFF" in output
    run("cmake", repository, "-DMILLPOND_COMMAND=OFF", **nothing)
