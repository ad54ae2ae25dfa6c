"""What the speed suite works on, drawn from its seed, and the scratch folder that stands in for the user's."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.render import Scene
from app.models.errors import FoldstationError
from app.models.frame import Frame
from app.models.geometry import similarity, transform
from app.models.grid import Grid
from app.models.observation import Observation
from app.models.processes import kill_with_children, start_module
from app.models.proposal import Proposal
from app.models.records.session import Session
from app.views.speed.timing import Timing

SMALL, LIVE, LARGE, PHOTO = (640, 480), (848, 480), (1280, 720), (4000, 3000)
_USER_FOLDERS = "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"
_MOST_STEPS = 10_000


@dataclass(frozen=True)
class Inputs:
    scratch: Path
    seed: int
    actions: int
    """Of the long run. The repeats and the long session grow with it."""

    @property
    def repeats(self) -> int:
        return int(np.clip(self.actions // 4, 1, 25))

    @property
    def steps(self) -> tuple[int, int, int]:
        """Of a short session, a usual one, and one ten times as long."""
        longest = int(np.clip(100 * self.actions, 200, _MOST_STEPS))
        return 10, longest // 10, longest

    def frames(self, size_px: tuple[int, int]) -> tuple[Frame, Frame]:
        """A towel lying flat under a leaning camera, and the same folded along a diagonal. Neither is calibrated."""
        rng = np.random.default_rng(self.seed)
        pose = looking_down(0.7, np.radians(rng.uniform(0, 15)), rng.uniform(0, 2 * np.pi))
        scene = Scene(Viewpoint(Intrinsics.centred(*size_px, 1.25 * min(size_px)), pose), seed=self.seed)
        side_m, placing = rng.uniform(0.26, 0.34), similarity(rng.uniform(0, np.pi), rng.uniform(-0.02, 0.02, 2))
        cloth = ParticleCloth(rectangle(side_m, side_m), Fabric(), placing)
        flat, corners_m = scene.picture(cloth), transform(placing, np.array([(-1, -1), (1, 1)]) * side_m / 2)
        cloth.fold(corners_m[:1], corners_m[1:])
        return flat, scene.picture(cloth)

    def session(self, steps: int) -> Path:
        return self.scratch / f"session-{steps}"

    def write_session(self, steps: int) -> None:
        """Its steps share one tiny picture, so that anything that grows faster than they do shows."""
        mask, lens = np.ones((16, 16), bool), Intrinsics.centred(16, 16, 20)
        depth_m = np.full(mask.shape, 0.5, np.float32)
        frame = Frame(intrinsics=lens, depth_m=depth_m, mask=mask, table_from_camera=looking_down(0.5))
        seen = Observation(Grid.around((0, 0), 0.4, 16), mask, np.float32(0.002) * mask, None, frame)
        moves = (seen.move((0.1, 0.1), (0.0, 0.0)),)
        with closing(Session(self.session(steps))) as session:
            for step in range(1, steps + 1):
                events: dict[str, dict[str, object]] = {
                    "observation": {"observation": seen},
                    "proposal": {"subgoal": 0, "proposal": Proposal(moves)},
                    "intent": {"step": step, "subgoal": 0, "moves": moves, "arms": ("left",), "edited": False},
                    "outcome": {"step": step, "outcome": "done"},
                }
                for kind, data in events.items():
                    session.append(kind, data | {"duration_s": 1.0}, float(step))

    def run(self, module: str, *arguments: object, **env: str) -> bytes:
        """A module's output. It finds the user's folders empty, and leaves them as they are."""
        env |= dict.fromkeys(_USER_FOLDERS, str(self.scratch / "home"))
        with tempfile.TemporaryFile(dir=self.scratch) as errors:
            child = start_module(module, *map(str, arguments), env=env, stdout=subprocess.PIPE, stderr=errors)
            try:
                output = child.communicate()[0]
            except BaseException:  # Ctrl-C does not reach it
                kill_with_children(child.pid)
                raise
            if child.returncode not in (0, 1) or not output:  # 1: a goal that was not reached
                errors.seek(0)
                last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise FoldstationError(f"{module} could not be timed. {last}")
        return output

    def timings_of(self, module: str, *arguments: object, **env: str) -> Iterator[Timing]:
        return (Timing(**json.loads(line)) for line in self.run(module, *arguments, **env).splitlines())


def pixels(size_px: tuple[int, int]) -> str:
    return "{}×{}".format(*size_px)
