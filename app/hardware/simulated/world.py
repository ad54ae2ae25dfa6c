"""A simulated cloth in the hands of any arms, simulated or real."""

from app.models.cloth.body import Cloth
from app.models.cloth.scene import Scene
from app.models.frame import Frame
from app.models.route import Stance


class World:
    """Feed it the grippers' poses, whoever reports them, and the cloth follows."""

    def __init__(self, cloth: Cloth, scene: Scene, stance: Stance) -> None:
        self.cloth, self.scene, self._stance = cloth, scene, stance

    def follow(self, stance: Stance, duration_s: float) -> None:
        """The grippers went straight here in this time. Those that have closed pinch the cloth, or let go of it."""
        self.cloth.advance(dict(enumerate(stance.tips_m)), duration_s)
        self.cloth.work_fingers(stance.tips_m, self._stance.closed, stance.closed)
        self._stance = stance

    def picture(self, exposures: int = 1, with_cloth: bool = True) -> Frame:
        stance = self._stance
        grippers = list(zip(stance.tips_m, stance.yaws_rad.tolist(), stance.closed.tolist(), strict=True))
        return self.scene.picture(self.cloth if with_cloth else None, grippers, exposures)
