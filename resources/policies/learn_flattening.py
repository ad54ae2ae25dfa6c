"""Stable-Baselines3's SAC on Flatten-v0. It needs `pip install stable-baselines3`, and a few minutes of one core."""

import gymnasium
import numpy as np
from gymnasium.wrappers import FilterObservation, FlattenObservation, TransformAction
from stable_baselines3 import SAC


def make_env() -> gymnasium.Env:
    """The learner chooses a side of the cloth, a direction from there and a length, so that no pick misses."""
    settings = {"arms": 1, "world": "coarse", "true_mask": True, "size_px": 32, "max_episode_steps": 5}
    env = gymnasium.make("app.envs:foldstation/Flatten-v0", **settings)

    def from_the_rim(choice: np.ndarray) -> np.ndarray:
        mask = env.unwrapped.episode.observation.frame.mask
        cloth = (2 * (np.argwhere(mask) + 0.5) / mask.shape - 1) @ (1j, 1)
        side, turn = np.exp(1j * np.pi * choice[:2])
        pick = cloth[(cloth / side).real.argmax()]
        place = pick + side * turn * 0.2 * (1 + choice[2])
        return np.clip([pick.real, pick.imag, place.real, place.imag, -1], -1, 1)

    choices = gymnasium.spaces.Box(-1, 1, (3,))
    return FlattenObservation(FilterObservation(TransformAction(env, from_the_rim, choices), ["mask"]))


def learn(steps: int = 1500) -> SAC:
    settings = {"gamma": 0.5, "ent_coef": 0.005, "learning_rate": 1e-3, "batch_size": 64, "learning_starts": 400}
    network = {"net_arch": [64, 64]}
    return SAC("MlpPolicy", make_env(), buffer_size=steps, policy_kwargs=network, seed=1, **settings).learn(steps)


if __name__ == "__main__":
    learn().save("flatten-sac")
