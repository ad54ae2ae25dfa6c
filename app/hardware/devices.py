"""The interfaces behind which every camera, arm and gripper sits, real or simulated.

Only `connect`, `disconnect` and `Camera.capture` may wait. Every other call returns at once: a command starts a
motion, and the caller watches `state` until it ends. So a hung SDK cannot hold up the console or a stop.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from app.hardware.joint_trajectory import JointTrajectory
from app.models.arrays import Floats, Pose
from app.models.errors import DeviceFault
from app.models.frame import Frame


class Clock(ABC):
    """A cell's time. On a real cell it is `time.monotonic`; in simulation, waiting is what moves the world."""

    @abstractmethod
    def now_s(self) -> float: ...

    @abstractmethod
    async def sleep(self, duration_s: float) -> None: ...


class Device(ABC):
    """One life cycle for all. Nothing moves on connecting."""

    @abstractmethod
    async def connect(self) -> None:
        """Raises `DeviceFault`, saying what to mend."""

    @abstractmethod
    async def disconnect(self) -> None:
        """Safe to call twice, and after a fault."""


class Camera(Device):
    @abstractmethod
    def latest(self) -> Frame | None:
        """The newest frame, for watching; None before the first. Its `time_s` shows a frozen camera."""

    def live_frame(self) -> Frame | None:
        """`latest`, also from a simulated camera that draws none while nobody watches."""
        return self.latest()

    @abstractmethod
    async def capture(self) -> Frame:
        """A frame for a decision: taken after this call began, with as little noise as the camera can give."""

    def keep_distortion(self) -> None:
        """From now on give pictures as the lens forms them: the cell has a calibration of its own for that."""
        return

    def clear_fault(self) -> None:
        """Start a lost or frozen camera again; a working one is left alone."""
        return


@dataclass(frozen=True, eq=False)
class ArmState:
    """What an arm's controller last reported."""

    time_s: float
    """When the controller was last heard from, on the cell's clock."""
    base_from_tip: Pose
    """The tool tip: z points out of the fingers, which close along y."""
    joints_rad: Floats | None
    """None for an arm without a joint model."""
    moving: bool
    """True from the moment that a move is commanded until it has ended."""
    fault: str | None = None
    """A protective stop, a reflex or a lost link, in a sentence. It stays until `clear_fault`."""
    interlock: str | None = None
    """Why the arm takes no command just now, such as a pressed user stop. Unlike a fault, it ends with its cause."""
    force_n: Floats | None = None
    """(3,): the outside force on the tool, with the sensor's offset. None without a usable sensor."""
    speed_share: float = 1.0
    """Of the commanded speed, as the controller's own slider allows."""


class Arm(Device):
    """Commanded by the safety gate alone."""

    @abstractmethod
    def state(self) -> ArmState: ...

    @abstractmethod
    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        """Start along a straight line, never faster on average than would arrive in `duration_s`.

        The gate takes the arm to spend `RAMP_S` or more in reaching that speed, and in braking from it.
        """

    def descend(self, base_from_tip: Pose, duration_s: float) -> None:
        """Like `move_tip`, with `DESCENT_RAMP_S`. An arm whose settings say `senses_contact` ends it on contact."""
        self.move_tip(base_from_tip, duration_s)

    @abstractmethod
    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        """Start along a straight line in joint space, likewise."""

    def follow(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None:
        """Start along a trajectory, and keep to its times. Only for an arm whose settings say `follows_trajectories`.

        `base_from_tip` is where its last knot should put the tip; None where the joints themselves are the target.
        """
        raise DeviceFault("This arm cannot follow a trajectory.")

    @abstractmethod
    def stop(self) -> None:
        """Brake now and drop any command not yet sent. Callable from any thread; never raises."""

    @abstractmethod
    def clear_fault(self) -> None:
        """Start to recover from a fault, without moving. Only the operator asks for this."""

    def set_guiding(self, guiding: bool) -> None:
        """Let a person move the arm by hand, until this is turned off, a move is commanded or nobody reads `state`."""
        raise DeviceFault("This arm cannot be guided by hand.")


@dataclass(frozen=True)
class GripperState:
    closed: bool
    """The last command, not proof of a grasp: only the camera can give that."""
    moving: bool
    fault: str | None = None


class Gripper(Device):
    """Commanded by the safety gate alone. A stop leaves the fingers as they are."""

    @abstractmethod
    def state(self) -> GripperState: ...

    @abstractmethod
    def set_closed(self, closed: bool) -> None:
        """Start to close or open."""

    @abstractmethod
    def clear_fault(self) -> None: ...
