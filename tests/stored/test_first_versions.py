"""The files in v1 are as release 0.1.0 wrote them, and the expected values are what it read from them.

The cell has lost its address and most of its picture's pixels. Weights and episodes repeat a few values, so that they
pack small. The session and the study of version 1 lie with the tests that read them, under tests/models.
"""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from app.hardware.calibration.measurements import Measurements
from app.hardware.cell_file import read_cell_file
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.goals.recipe import read_recipe
from app.models.learning.datasets.dataset import read_kind
from app.models.learning.specs import spec_named
from app.models.networks.flow import FlowNetwork
from app.models.networks.weights import load_weights
from app.models.studies.study import read_study


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "v1", tmp_path / "stocké 1")
    for packed in folder.glob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    (folder / "study.yaml").write_text("name: One\npolicies: [flow]\ngoals: [half]\n")
    return folder


def test_a_calibrated_cell_opens_with_its_table_picture_and_the_poses_that_made_it(stored):
    cell, survey = read_cell_file(stored / "lab.yaml"), Measurements.load(stored / "lab.calibration/survey.json")
    arm = cell.arms["ur5"]
    assert arm.home.joints_deg == pytest.approx((109.5, -96.1, 98.9, -92.8, -90, -70.5))
    assert arm.floor_points_m[0] == (-0.06959, -0.17933, 0.00005) and cell.marker.size_m == 0.0554
    assert arm.table_from_base.position_m == (-0.522142, -0.128878, -0.013687)
    np.testing.assert_allclose(survey.table_from_base("ur5"), arm.table_from_base.matrix, atol=1e-5)
    np.testing.assert_allclose(Frame.load(cell.empty_table).table_from_camera, cell.table_from_camera.matrix, atol=1e-5)


def test_a_saved_recipe_keeps_its_moves(stored):
    steps = [[(move.pick, move.place) for move in step] for step in read_recipe(stored / "recipe.yaml").steps]
    assert steps == [[((0, 0), (0, 1)), ((1, 0), (1, 1))], [((0, 0.5), (1, 0.5)), ((0, 1), (1, 1))]]


@pytest.mark.parametrize(
    ("policy", "mean_flow", "places"),
    [
        ("flow", (-0.1593, 0.1119), [(0.9950, 0.7858), (0.9548, 0.8253)]),
        ("flow-paper", (-0.0079, -0.0912), [(-1.0592, -1.0355)] * 2),
    ],
)
def test_stored_weights_give_the_answers_that_they_gave(stored, policy, mean_flow, places):
    network = load_weights(stored / f"{policy}.safetensors", spec_named(policy).network).network
    with torch.inference_mode():
        found = network.predict(torch.linspace(0, 1, 6 * network.cells**2).view(1, 6, network.cells, network.cells))
    np.testing.assert_allclose(found.flow.mean(dim=(0, 2, 3)), mean_flow, atol=2e-3)
    np.testing.assert_allclose(found.places[0], places, atol=2e-3)


def test_a_detector_of_three_kinds_answers_as_it_did_and_names_no_other(stored):
    network = load_weights(stored / "keypoints.safetensors", spec_named("keypoints").network).network
    color = (torch.arange(192 * 192 * 3) * 7 % 251).view(1, 192, 192, 3)
    found = network(torch.cat([color, color[..., :2]], dim=3).to(torch.uint8))
    np.testing.assert_allclose(found.kinds[0, :4], (0.4120, 0.0506, -0.1286, 0.1574), atol=2e-4)
    np.testing.assert_allclose(found.heat[0, :3, 20, 30], (-6.8567, -6.5641, -7.2704), atol=2e-4)
    np.testing.assert_allclose(found.masks[0, 0, 40, 50:52], (0.2242, 0.0195), atol=2e-4)
    assert found.kinds.softmax(dim=1)[0, 4:].sum() < 1e-4


def test_stored_episodes_keep_their_states_and_actions(stored):
    *_, last = episodes = read_kind([stored], "folds")
    assert len(episodes) == 50 and last.states.shape == (5, 499, 3) and last.triangles.shape == (898, 3)
    assert last.pairs.tolist() == [[0, 1, 1], [1, 2, 2], [2, 3, 1], [4, 3, 0]]
    np.testing.assert_allclose(last.actions[0, :, 0], [(-0.66187, 0.39921), (-0.37806, 0.13461)], atol=1e-5)


def mark(path, version):
    if path.suffix == ".yaml":
        path.write_text(f"version: {version}\n{path.read_text()}")
    elif path.suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": version}))
    else:
        save_file(load_file(path), path, {"version": str(version), "card": json.dumps({"version": version})})


TEXT_FORMATS = [
    ("lab.yaml", read_cell_file),
    ("recipe.yaml", read_recipe),
    ("study.yaml", read_study),
    ("lab.calibration/survey.json", Measurements.load),
]


@pytest.mark.parametrize(("name", "read"), TEXT_FORMATS)
def test_a_file_may_say_that_it_is_of_the_first_version(stored, name, read):
    unmarked = read(stored / name)
    mark(stored / name, 1)
    assert read(stored / name) == unmarked


@pytest.mark.parametrize(
    ("name", "read"),
    [
        *TEXT_FORMATS,
        ("flow.safetensors", lambda path: load_weights(path, FlowNetwork)),
        ("episodes-0-00000.safetensors", lambda path: read_kind([path.parent], "folds")),
    ],
)
def test_a_newer_version_is_refused_by_name_and_left_untouched(stored, name, read):
    mark(stored / name, 2)
    before = (stored / name).read_bytes()
    with pytest.raises(BadInput, match=f"{Path(name).name}.* format version 2; this Foldstation reads up to 1"):
        read(stored / name)
    assert (stored / name).read_bytes() == before
