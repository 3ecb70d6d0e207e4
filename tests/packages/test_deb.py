"""The .deb from CPack. It is unpacked, so as to leave the machine's own packages alone."""

import gzip
import shutil

import jobs
import pytest
from jobs import run

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="not Debian or Ubuntu")


@pytest.fixture(scope="module")
def deb(outputs, version):
    (path,) = outputs.glob(f"millpond_{version}_*.deb")
    return path


@pytest.fixture(scope="module")
def usr(deb, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("dpkg-deb", "--extract", deb, root)
    return root / "usr"


def test_the_command_works(usr):
    jobs.check_command(usr / "bin/millpond", usr)


def test_both_libraries_work(usr, tmp_path):
    jobs.build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={usr}")
    jobs.check_consumer(tmp_path, jobs.emulator(usr))


def test_it_depends_on_its_libraries_and_not_on_a_driver(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for library in ("libc6", "libdw1", "libelf1", "libjansson4"):
        assert library in depends
    assert "cuda" not in depends
    assert "nvidia" not in depends


def test_apt_would_install_it(deb):
    assert "Inst millpond" in run("apt-get", "install", "--simulate", "--reinstall", deb)


def test_it_does_not_pass_for_the_driver(deb, usr):
    assert not list(usr.glob("lib/libcuda*"))
    offered = run("dpkg-deb", "--info", deb, "shlibs").splitlines()
    assert [line.split()[0] for line in offered] == ["libmillpond"]


def test_it_refreshes_the_loaders_cache(deb):
    assert "ldconfig" in run("dpkg-deb", "--info", deb, "postinst")


def test_its_documents_have_debians_form(usr):
    page = gzip.decompress((usr / "share/man/man1/millpond.1.gz").read_bytes())
    assert page.startswith(b".TH MILLPOND 1")
    assert (usr / "share/doc/millpond/copyright").read_text().startswith("MIT License")
