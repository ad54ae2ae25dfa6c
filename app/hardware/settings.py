"""What a cell file says about one device. A device is a settings class and a driver; reading settings loads no SDK."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.hardware.devices import Arm, Camera, Gripper
from app.models.files.config import Schema

if TYPE_CHECKING:
    from app.hardware.kinematics.chain import Kinematics


@dataclass(frozen=True)
class Finding:
    """The outcome of one read-only check."""

    what: str
    mend: str | None = None
    """What to do about it; None when all is well."""

    @property
    def ok(self) -> bool:
        return self.mend is None


class DeviceSettings(Schema):
    driver: str

    @property
    def lock_name(self) -> str | None:
        """The address or serial by which the device is locked; None where it needs no lock of its own."""
        return None


class CameraSettings(DeviceSettings):
    @abstractmethod
    def build(self) -> Camera:
        """The driver, not yet connected. Raises `BadInput` where its extra is not installed."""

    async def check(self) -> list[Finding]:
        """Examine the link without disturbing the device."""
        return []


class ArmSettings(DeviceSettings):
    @abstractmethod
    def build(self) -> Arm:
        """The driver, not yet connected. Raises `BadInput` where its extra is not installed."""

    def kinematics(self) -> Kinematics | None:
        """None for an arm without a joint model."""
        return None

    @property
    def guiding_note(self) -> str:
        """How the arm is guided by hand."""
        return "If it stays stiff, jog it from its pendant."

    @property
    def senses_contact(self) -> bool:
        """Whether the driver's `descend` ends on contact."""
        return False

    @property
    def follows_trajectories(self) -> bool:
        """Whether the driver has `follow`, which needs a joint model. Without it, the arms stop at every waypoint."""
        return False

    @property
    def swings_elbow(self) -> bool:
        """Whether the joint model has a joint to spare."""
        return False

    def arming_note(self) -> str | None:
        """What the operator should know of the arm's own protection before arming."""
        return None

    def require_usable(self) -> None:
        """Raises `BadInput` for settings that may be stored and read, but that no arm should be run with."""

    async def check(self) -> list[Finding]:
        """Examine the link without disturbing the device."""
        return []


class GripperSettings(DeviceSettings):
    """A gripper is built from the arm that carries it, whose address or controller it may share.

    Connect it after that arm, and disconnect it before.
    """

    def require_fit(self, arm: ArmSettings) -> None:
        """Raises `BadInput` where this gripper cannot work on that arm; a cell's schema calls it."""

    def overhang_m(self, arm: ArmSettings) -> float:
        """How far the fingertips are known to reach beyond the arm's tip."""
        return 0.0

    @abstractmethod
    def build(self, arm: Arm) -> Gripper:
        """The driver, not yet connected. Raises `BadInput` where its extra is not installed."""

    async def check(self, arm: ArmSettings) -> list[Finding]:
        """Examine the link without disturbing the device."""
        return []
