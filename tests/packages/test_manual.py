"""The installed man page and `--help` say the same."""

import re

import pytest
from jobs import run

OPTION = r"(?<![\w-])--?[a-z][a-z-]*"


@pytest.fixture(scope="module")
def helps(prefix):
    """The help of each command that `millpond --help` lists."""
    command = prefix / "bin/millpond"
    names = re.findall(r"^  (\w+)", paragraph(run(command, "--help"), "Commands"), re.MULTILINE)
    assert "replay" in names
    return {name: run(command, name, "--help") for name in names}


@pytest.fixture(scope="module")
def page(prefix):
    return prefix / "share/man/man1/millpond.1"


@pytest.fixture(scope="module")
def sections(page):
    """The page's source under each heading, without fonts and escapes."""
    plain = re.sub(r"\\f[BIR]", "", page.read_text()).replace("\\-", "-")
    parts = re.split(r"^\.S[HS] (.*)\n", plain, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def paragraph(text, title):
    return text.split(f"\n{title}:\n")[1].split("\n\n")[0]


def options_in_help(text):
    heads = re.findall(r"^  (-.*?)(?:  |$)", paragraph(text, "Options"), re.MULTILINE)
    return set(re.findall(OPTION, " ".join(heads))) - {"-h", "--help"}


def options_in_page(section):
    return set(re.findall(OPTION, " ".join(re.findall(r"^\.TP\n(.*)", section, re.MULTILINE))))


def test_the_page_formats_without_warnings(page, version):
    assert run("groff", "-man", "-ww", "-z", "-Tutf8", page) == ""
    assert f'"Millpond {version}"' in page.read_text()


def test_both_have_the_same_commands(helps, sections):
    assert [title.split()[1] for title in sections if title.startswith("millpond ")] == list(helps)


def test_both_have_the_same_usage(helps, sections):
    for text in helps.values():
        assert text.splitlines()[0].removeprefix("Usage: ") in sections["SYNOPSIS"].splitlines()


def test_both_have_the_same_options(helps, sections):
    for name, text in helps.items():
        assert options_in_help(text), name
        assert options_in_help(text) == options_in_page(sections[f"millpond {name}"]), name


def test_both_have_an_example_of_every_command(helps, sections):
    for name, text in helps.items():
        assert f"millpond {name}" in paragraph(text, "Examples")
        assert f"millpond {name}" in sections["EXAMPLES"]
