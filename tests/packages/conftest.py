"""Packages are made from a copy of the checkout, and used in folders that hold nothing else."""

import os
import shutil

import pytest

pytest.register_assert_rewrite("jobs")

from jobs import CHECKOUT, run  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory):
    """Nothing may lead to another Millpond, and git may reach no repository but the copy."""
    leading = ("MILLPOND_", "GIT_", "LD_LIBRARY_PATH", "PYTHONPATH")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(leading)]:
            patch.delenv(name)
        patch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
        patch.chdir(tmp_path_factory.mktemp("outside"))
        yield


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """Has the checkout's files, committed or not, as its one commit."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "-C", CHECKOUT, "ls-files", "-z", "-co", "--exclude-standard")
    for name in names.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    run(*git, "init")
    run(*git, "checkout", "-b", "main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy the checkout")
    return folder


@pytest.fixture(scope="session")
def outputs(repository, tmp_path_factory):
    """Holds an install and a .deb, whose source and build folders are gone."""
    folder = tmp_path_factory.mktemp("outputs")
    source, build = folder / "source", folder / "source/build"
    run("git", "clone", repository, source)
    run("cmake", "-S", source, "-B", build)
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", folder / "installed")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder)
    shutil.rmtree(source)
    return folder


@pytest.fixture(scope="session")
def prefix(outputs):
    """An install that has been moved."""
    return (outputs / "installed").rename(outputs / "moved")


@pytest.fixture(scope="session")
def version(prefix):
    """As the compiler read it from the header."""
    return run(prefix / "bin/millpond", "--version").split()[1]
