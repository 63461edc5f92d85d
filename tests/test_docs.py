"""The examples in the docs are true, and the docs cover the command line."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from tests.support import ROOT, SPECS, run, tree_of
from treetrace import __version__
from treetrace.cli.main import COMMANDS, build_app

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: path.read_text("utf-8") for name, path in PAGES.items()}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", TEXTS[page], re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(SPECS, tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def shell(command):
    return subprocess.run(command, shell=True, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("page", pages_with("console"))
def test_console_examples(page, scratch):
    """Standard output, then standard error. A line of `...` stands for any lines."""
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done = shell(command)
            pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line + "\n") for line in shown.splitlines())
            assert re.fullmatch(pattern, done.stdout + done.stderr), f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python_examples(page, scratch):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_the_spec_pages_example_is_proved():
    assert [tree_of(block).warnings for block in blocks("spec.md", "yaml")] == [[]]


@pytest.mark.parametrize("command", re.findall(r"\| `(treetrace .*)` \|", TEXTS["README.md"]))
def test_the_readmes_table_of_commands(command, scratch):
    done = shell(command)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_option_is_documented(name):
    command = typer.main.get_command(build_app((name,))).commands[name]
    assert f"[`{name}`]" in TEXTS["commands.md"]
    assert f"treetrace {name} " in command.help
    options = [option for parameter in command.params for option in parameter.opts if option.startswith("--")]
    assert [option for option in options if not any(f"`{option}" in text for text in TEXTS.values())] == []


def test_help_and_version():
    assert re.findall(r"^  (\w+)  ", run("--help").stdout, re.MULTILINE) == list(COMMANDS)
    assert run("--version").stdout == f"treetrace {__version__}\n"
