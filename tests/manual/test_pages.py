"""The manual is followed as a reader would follow it, page by page, in a scratch folder."""

import re
import shlex
import shutil
from contextlib import chdir
from importlib import import_module

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from app.hardware.cell_file import read_cell_file
from app.hardware.simulated.cell import cell_with_towel
from app.models.cloth.random_states import crumple
from app.models.files.images import write_picture
from app.views.cli.main import cli
from tests import hands, short_training
from tests.manual.pages import PAGES, ROOT, anchors, blocks, commands, links, named_files, quoted

FOLDSTATION = typer.main.get_command(cli)
FIRST_FOLD = ROOT / "docs/start.md"
ONLY_PARSED = {
    "a window": r"^($|--)|^replay(?!.*--video)",
    "a robot": r"lab\.yaml",
    "a server": r"^serve|ws://",
    "a cluster": r"--ray",
    "a download": r"--photos",
    "minutes, at any size": r"^bench speed|^generate heaps|^train (oracle|transporter|edges|diffusion|two-stream)",
    "the demos": r"^generate demos|training/demos",
    "labels made in the window": r"keypoints\.json",
}
SMALL = {
    "bench": "--cases 1 --workers 1",
    "generate": "--episodes 4 --workers 1",
    "study": "--workers 1",
    "train": "--steps 1",
}
CUT_SHORT = r"crumpled|--weights|@"
"""Runs that may miss their goal, since their actions or their training were cut."""
_FOLD = (hands.carrying(hands.PICK_PX, hands.PLACE_PX), "folded")
SHOWN_TWICE = hands.script(_FOLD, ([[hands.hand((10, 10), 0.9)]] * 10, "flat"), _FOLD)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def foldstation(arguments):
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code in ((0, 1) if re.search(CUT_SHORT, shlex.join(arguments)) else (0,)), result.output


def follow(page):
    for program, *arguments in commands(page):
        line = shlex.join(arguments)
        if program != "foldstation" or "[" in line or any(re.search(each, line) for each in ONLY_PARSED.values()):
            continue
        if arguments[0] == "report":
            foldstation(["study", arguments[1], "--end"])  # Nobody came for the people's trials.
        foldstation(arguments + SMALL.get(arguments[0], "").split())


def small_study(text):
    """One start of its first goal, for its first policy and one person."""
    text = re.sub(r"(?m)^(repeats|participants): \d+", r"\1: 1", text)
    text = re.sub(r"(?m)^(goals: \[[^,]+),.*", r"\1]", text)
    return re.sub(r"(?m)^(policies: \[[^,]+),.*", r"\1, human]", text)


def simulated_world():
    return cell_with_towel("sim", read_cell_file("sim"), seed=0, paced=False).world


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """The files that the pages give or take for granted, and the session of the first fold."""
    folder, world = tmp_path_factory.mktemp("reader"), simulated_world()
    for name, text in (each for page in PAGES for each in named_files(page).items()):
        (folder / name).write_text(small_study(text), encoding="utf-8")
    hands.write_video(folder / "fold.mp4", SHOWN_TWICE)
    shutil.copytree(ROOT / "resources/policies", folder / "resources/policies")
    world.picture().save(folder / "captures/towel")
    write_picture(folder / "photo.jpg", world.picture().color)
    crumple(world.cloth, np.random.default_rng(0))
    world.picture().save(folder / "captures/heap")
    with chdir(folder):
        follow(FIRST_FOLD)
    return folder


@pytest.fixture
def reader(readers_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "reader"))
    short_training.shorten(monkeypatch)
    monkeypatch.setattr("app.models.learning.datasets.dataset.EPISODES_PER_SHARD", 4)
    import_module("app.envs")  # first, or it would register the shortened limit for all later tests
    monkeypatch.setattr("app.controllers.loop.state.MAX_FLATTENING_ACTIONS", 1)
    hands.follow_script(monkeypatch, SHOWN_TWICE)


@pytest.mark.parametrize("page", [page for page in PAGES if page != FIRST_FOLD], ids=lambda page: page.stem)
def test_the_commands_and_examples_run(page, reader):
    follow(page)
    for example in blocks(page, "python"):
        world = simulated_world()
        frame = world.picture()
        given = {"rgb": frame.color, "depth": frame.depth_m, "cloth": world.cloth, "scene": world.scene}
        frames = {"frame": frame, "flat_frame": frame, "goal_frame": frame}
        exec(compile(example, page.name, "exec"), given | frames | vars(frame.intrinsics))


@each_page
def test_the_command_line_takes_every_command_as_it_is_written(page):
    for program, *arguments in commands(page):
        if program == "foldstation" and "[" not in shlex.join(arguments):
            name = arguments.pop(0) if arguments and arguments[0] in FOLDSTATION.commands else None
            FOLDSTATION.commands.get(name, FOLDSTATION).make_context(name, arguments)
        else:
            assert program in ("foldstation", "pip", "python", "ray") or (ROOT / program).is_file()


@each_page
def test_the_options_scripts_and_files_that_it_names_exist(page):
    for text in quoted(page) + [" ".join(words) for words in commands(page)]:
        name = text.removeprefix("foldstation ").split()[0]
        if name in FOLDSTATION.commands or text.startswith("foldstation "):
            command = FOLDSTATION if name.startswith("-") else FOLDSTATION.commands[name]
            known = {"--help", *(option for parameter in command.params for option in parameter.opts)}
            assert set(re.findall(r"--[\w-]+", text)) <= known, text
        paths = re.findall(r"(?<![\w/])(?:app|benchmarks|docs|packaging|resources|tests)/[\w/.-]*", text)
        paths += [f"benchmarks/{module}.py" for module in re.findall(r"\bbenchmarks\.(\w+)", text)]
        assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_every_link_leads_somewhere(page):
    for link in (link for link in links(page) if not link.startswith("https://")):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page_and_the_first_fold_names_every_command():
    assert set(PAGES[1:]) <= {ROOT / link for link in links(PAGES[0])}
    assert set(FOLDSTATION.commands) <= set(quoted(FIRST_FOLD))
