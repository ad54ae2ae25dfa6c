import asyncio
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from app.models.errors import BadInput
from app.models.evaluation.fold import fold_case
from app.models.evaluation.heaps import flatten_case

FLATTEN, FOLD = "app.envs:foldstation/Flatten-v0", "app.envs:foldstation/Fold-v0"


def on_cloth(observation, key="mask"):
    """The middle of the cloth, in an action's numbers."""
    mask = observation[key]
    return 2 * (np.argwhere(mask).mean(axis=0)[::-1] + 0.5) / len(mask) - 1


def nudge(observation):
    """An action for two arms, of which one carries the cloth's middle a little to the right."""
    x, y = on_cloth(observation)
    return np.array([x, y, x + 0.15, y, -1, 0, 0, 0, 0, -1], np.float32)


def play(env, policy, seed):
    (_, info), total, over = env.reset(seed=seed), 0.0, False
    while not over and (action := env.unwrapped.expert_action(policy)) is not None:
        assert action in env.action_space
        _, reward, terminated, truncated, info = env.step(action)
        assert not info["refused"], info["reason"]
        total, over = total + reward, terminated or truncated
    return total, info


def in_a_new_process(code):
    root = Path(__file__).parents[1]
    return subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("name", "settings"), [(FLATTEN, {"arms": 1, "true_state": True}), (FOLD, {"goal": "half"})])
def test_an_environment_passes_gymnasiums_checker(name, settings):
    check_env(gymnasium.make(name, render_mode="rgb_array", world="coarse", **settings).unwrapped)


def test_a_seed_repeats_an_episode_in_a_vector_and_in_a_running_event_loop():
    async def alone():
        env = gymnasium.make(FLATTEN)
        return env.step(nudge(env.reset(seed=4)[0]))

    observation, reward, _, _, info = asyncio.run(alone())
    envs = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(FLATTEN)] * 2)
    first, _ = envs.reset(seed=[3, 4])
    both, rewards, _, _, infos = envs.step([nudge({"mask": mask}) for mask in first["mask"]])
    assert not info["refused"] and reward != 0
    assert data_equivalence({key: each[1] for key, each in both.items()}, observation, exact=True)
    assert rewards[1] == reward != rewards[0] and infos["coverage"][1] == info["coverage"]


def test_an_action_carries_the_cloth_between_the_pixels_that_it_names():
    env = gymnasium.make(FOLD, goal="diagonal", rough=False, arms=1, true_state=True)
    before, _ = env.reset(seed=0)
    corner_m, middle_m = before["cloth_m"][0], before["cloth_m"].mean(axis=0)
    ends_m = np.array([[*(0.97 * corner_m + 0.03 * middle_m), 1], [*middle_m, 1]])
    rays = ends_m @ np.linalg.inv(before["table_from_camera"])[:3].T @ before["intrinsics"].T
    ends = 2 * (rays[:, :2] / rays[:, 2:] + 0.5) / 128 - 1
    after, _, _, _, info = env.step([*ends.ravel(), -1])
    assert np.linalg.norm((after["cloth_m"][0] - middle_m)[:2]) < 0.03 < np.linalg.norm(corner_m - middle_m) / 4
    assert info["motion_s"] > np.linalg.norm(corner_m - middle_m) / 0.25


@pytest.mark.parametrize(("pick", "reason"), [((-1, -1), "off the cloth"), ((0, 3), "from -1 to 1")])
def test_a_refused_action_changes_nothing_and_says_why(pick, reason):
    env, twin = (gymnasium.make(FLATTEN, true_state=True) for _ in range(2))
    (before, _), _ = env.reset(seed=1), twin.reset(seed=1)
    after, reward, terminated, _, info = env.step(np.array([*pick, 0, 0, -1, 0, 0, 0, 0, -1], np.float32))
    assert info["refused"] and reason in info["reason"] and reward == 0 and not terminated
    assert data_equivalence(before, after, exact=True)
    assert data_equivalence(env.step(nudge(before)), twin.step(nudge(before)), exact=True)


def test_a_real_cell_is_rehearsed_within_its_own_limits():
    env = gymnasium.make(FOLD, goal="diagonal", cell="ur3e")
    observation, _ = env.reset(seed=0)
    assert env.unwrapped.episode.cell.mode == "REHEARSAL" and env.action_space.shape == (5,)
    reasons = [env.step([*on_cloth(observation), x, y, -1])[4]["reason"] for x, y in ((1, 1), (-1, -1))]
    assert any("out of reach" in reason for reason in reasons)


def test_the_coarse_world_has_the_same_cloth_in_fewer_particles():
    envs = [gymnasium.make(FLATTEN, world=world) for world in ("builtin", "coarse")]
    for env in envs:
        env.reset(seed=0)
    usual, coarse = (env.unwrapped.episode.case.cloth.mesh for env in envs)
    assert coarse.area_m2 == pytest.approx(usual.area_m2) and len(coarse.rest_m) < 0.6 * len(usual.rest_m)


def test_no_seed_gives_a_test_case():
    """Gymnasium's own generator for the seeds 2 and 5 is that of the first case of a suite."""
    for name, seed, case in ((FOLD, 2, fold_case(0, "builtin", 0)), (FLATTEN, 5, flatten_case(0, "builtin", 0))):
        env = gymnasium.make(name, **({"goal": case.group} if name == FOLD else {}))
        env.reset(seed=seed)
        assert env.unwrapped.episode.case.cloth.fabric != case.cloth.fabric


def test_an_expert_folds_and_the_goal_pictures_follow_its_steps():
    env = gymnasium.make(FOLD, goal="double-triangle", rough=False)
    first, start = env.reset(seed=0)
    second, *_ = env.step(env.unwrapped.expert_action("flow"))
    shares = [each["goal_mask"].sum() / first["mask"].sum() for each in (first, second)]
    assert shares == pytest.approx([1 / 2, 1 / 4], abs=0.08)
    total, info = play(env, "flow", seed=0)
    assert info["success"] and total == pytest.approx(1 - info["error_mm"] / start["error_mm"])


def test_an_expert_flattens_and_earns_the_benchmarks_improvement():
    env = gymnasium.make(FLATTEN, rough=False, max_episode_steps=4)
    totals, infos = zip(*(play(env, "transporter", seed) for seed in range(5)), strict=True)
    assert totals == pytest.approx([info["improvement"] for info in infos])
    assert np.mean(totals) > 0.3  # one heap's fate hangs on the last digits of the libraries' arithmetic


def test_a_recipe_of_ones_own_is_pictured_and_scored(tmp_path):
    (path := tmp_path / "corner.yaml").write_text("steps: [{pick: [0, 0], place: [0.5, 0.5]}]")
    env = gymnasium.make(FOLD, goal=path, rough=False)
    observation, info = env.reset(seed=0)
    assert info["goal"] == "corner" and not info["success"]
    assert observation["goal_mask"].sum() / observation["mask"].sum() == pytest.approx(7 / 8, abs=0.04)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        (FOLD, {"goal": "halve"}, "Did you mean 'half'"),
        (FLATTEN, {"cloth": "sock"}, "no cloth 'sock'"),
        (FLATTEN, {"arms": 3}, "one or two arms"),
        (FLATTEN, {"arms": 2, "cell": "sim-one-arm"}, "has one arm"),
        (FLATTEN, {"size_px": 4}, "size_px cannot be 4"),
        (FLATTEN, {"world": "flex"}, "no world 'flex'"),
    ],
)
def test_a_bad_setting_is_named(name, settings, message):
    with pytest.raises(BadInput, match=message):
        gymnasium.make(name, **settings)


@pytest.mark.parametrize("action", [[0.0] * 4, [np.nan] * 10, "fold"])
def test_what_is_no_action_raises(action):
    env = gymnasium.make(FLATTEN).unwrapped
    env.reset(seed=0)
    with pytest.raises(BadInput, match="10 finite numbers"):
        env.step(action)


def test_neither_qt_nor_torch_is_imported_even_for_a_garment():
    done = in_a_new_process(
        "import sys, gymnasium\n"
        f"for env in gymnasium.make('{FLATTEN}', cloth='shorts'), gymnasium.make('{FOLD}', goal='tshirt'):\n"
        "    env.reset(seed=0)\n"
        "    env.step(0 * env.action_space.sample())\n"
        "print(sorted({'torch', 'PySide6'} & set(sys.modules)))"
    )
    assert done.stdout.strip() == "[]", done.stderr


def test_the_missing_extra_is_named():
    done = in_a_new_process("import sys; sys.modules['gymnasium'] = None; import app.envs")
    assert "app.envs needs the extra foldstation[gym]" in done.stderr
