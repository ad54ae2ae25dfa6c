"""A UR arm through ur_rtde, in the child process. Moves are asynchronous, since nothing interrupts the other kind."""

import resource
import time
from contextlib import suppress
from dataclasses import dataclass

from dashboard_client import DashboardClient
from rtde_control import RTDEControlInterface
from rtde_receive import RTDEReceiveInterface

from app.hardware.sdk_child import Checks, Link, Reading

RATE_HZ = 125.0
"""The most that a CB3 offers, and enough for an e-Series."""
_WATCHDOG_HZ = 2.5
_SLOWEST = 1e-4
_ACCELERATION_M_S2, _BRAKING_M_S2 = 1.0, 3.0
_ACCELERATION_RAD_S2, _BRAKING_RAD_S2 = 1.4, 4.0
_UNLOCKING_LIMIT_S = 8.0
"""A controller refuses to unlock within five seconds of a protective stop."""
_RUNNING = 7
_OUTPUTS = ["timestamp", "actual_q", "target_qd", "actual_TCP_pose", "robot_mode", "safety_status_bits"]
_PROTECTIVE_STOP = 1 << 2
_SAFETY_STOPS = {
    0b111 << 5: "The emergency stop is pressed. Release it and start the robot on the pendant, then clear the fault.",
    0b11 << 8: "The safety system reports a violation or a fault. See the pendant.",
    1 << 4: "A safeguard has stopped the arm. Reset it, then clear the fault.",
    _PROTECTIVE_STOP: "A protective stop halted the arm. Free its way, then clear the fault.",
}
_REMOTE_CONTROL = "Switch the pendant to Remote Control."
# The program's end can be heard a packet before its cause, and stopping the other arm must not wait for that.
_SCRIPT_ENDED = (
    "The control program on the robot has stopped, by a protective stop, an emergency stop or the pendant."
    " See the pendant, then clear the fault."
)
_OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)


def forbid_reconnecting() -> None:
    """After a failed send, ur_rtde reconnects and sends its command again. Denied any new socket, it cannot."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, _OPEN_FILES[1]))


@dataclass
class UrLink(Link):
    host: str
    flange_from_tip: list[float]
    payload_kg: float
    payload_centre_m: list[float]

    is_arm = True
    silence_limit_s = 0.5
    _control = None
    _operation_before = None
    """Set from a move's command until the controller shows that it has begun."""
    _in_joint_space = False
    _guiding = False
    _refused = False

    def open(self) -> None:
        self._receive = RTDEReceiveInterface(self.host, RATE_HZ, _OUTPUTS)
        if not self._safety_trouble():
            self._take_control()

    def read(self) -> Reading:
        receive = self._receive
        if not receive.isConnected() or (self._control and not self._control.isConnected()):
            raise ConnectionError("the controller closed the connection")
        fault, moving = self._safety_trouble(), any(abs(speed) > 1e-6 for speed in receive.getTargetQd())
        if self._control and self._control.isProgramRunning() and not fault:
            self._control.kickWatchdog()
            status = self._control.getAsyncOperationProgressEx()
            if status.operationId() != self._operation_before:
                self._operation_before = None
            moving = moving or status.isAsyncOperationRunning() or self._operation_before is not None
            fault = "The controller refused a command. See the pendant's log." if self._refused else None
        else:
            fault = fault or _SCRIPT_ENDED
        values = receive.getActualTCPPose(), receive.getActualQ()
        return Reading(receive.getTimestamp(), values, moving and not self._guiding, fault)

    def move_tip(self, pose: list[float], speed: float) -> None:
        control = self._before_move(in_joint_space=False)
        self._refused = not control.moveL(pose, max(speed, _SLOWEST), _ACCELERATION_M_S2, True)

    def move_joints(self, joints_rad: list[float], duration_s: float) -> None:
        travel_rad = max(abs(to - now) for to, now in zip(joints_rad, self._receive.getActualQ(), strict=True))
        control = self._before_move(in_joint_space=True)
        speed_rad_s = max(travel_rad / duration_s, _SLOWEST)
        self._refused = not control.moveJ(joints_rad, speed_rad_s, _ACCELERATION_RAD_S2, True)

    def set_guiding(self, guiding: bool) -> None:
        if self._control and guiding != self._guiding:
            self._guiding = guiding
            self._refused = not (self._control.teachMode() if guiding else self._control.endTeachMode())

    def stop(self) -> None:
        self._operation_before = None
        if self._control and self._control.isConnected() and self._control.isProgramRunning():
            if self._in_joint_space:
                self._control.stopJ(_BRAKING_RAD_S2, True)
            else:
                self._control.stopL(_BRAKING_M_S2, True)
            self.set_guiding(False)

    def recover(self) -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, _OPEN_FILES)
        dashboard = self._dashboard()
        end_s = time.monotonic() + _UNLOCKING_LIMIT_S
        while self._receive.getSafetyStatusBits() & _PROTECTIVE_STOP and time.monotonic() < end_s:
            with suppress(RuntimeError):
                dashboard.unlockProtectiveStop()
            time.sleep(0.2)
        dashboard.disconnect()
        if not self._safety_trouble():
            self._take_control()

    def close(self) -> None:
        """A script left running would trip its watchdog, and that is a protective stop."""
        while self._control and self.read().moving:
            time.sleep(self.period_s)
        if self._control:
            self._control.stopScript()

    def check(self) -> Checks:
        """The control interface is left alone: connecting it would stop the robot's program."""
        dashboard = self._dashboard()
        version = dashboard.polyscopeVersion()
        release = tuple(int(number) for number in version.split(".")[:2])
        yield f"The controller runs PolyScope {version}.", "Update it to 3.5 or later." if release < (3, 5) else None
        if release >= (5, 6):
            remote = dashboard.isInRemoteControl()
            yield f"Remote control is {'on' if remote else 'off'}.", None if remote else _REMOTE_CONTROL
        self._receive = RTDEReceiveInterface(self.host, RATE_HZ, _OUTPUTS)
        trouble = self._safety_trouble()
        yield f"The arm is {'not ' if trouble else ''}ready to move.", trouble

    def explain(self, error: Exception) -> str:
        if "remote control" in str(error):
            return f"It is under local control. {_REMOTE_CONTROL}"
        if "already in use" in str(error):
            return "Its RTDE registers are taken. End other clients, and turn off EtherNet/IP, PROFINET and MODBUS."
        return super().explain(error)

    def _dashboard(self) -> DashboardClient:
        dashboard = DashboardClient(self.host)
        dashboard.connect()
        return dashboard

    def _take_control(self) -> None:
        if self._control is None:
            self._control = RTDEControlInterface(self.host, RATE_HZ)
        elif not self._control.isProgramRunning():
            self._control.reuploadScript()
            while not self._control.isProgramRunning():
                time.sleep(self.period_s)
        control = self._control
        self._refused = not (
            control.setTcp(self.flange_from_tip)
            and control.setPayload(self.payload_kg, self.payload_centre_m)
            and control.setWatchdog(_WATCHDOG_HZ)
        )
        self._guiding, self._operation_before = False, None
        time.sleep(3 / RATE_HZ)  # until reported poses are those of the new tip
        forbid_reconnecting()

    def _before_move(self, in_joint_space: bool) -> RTDEControlInterface:
        assert self._control, "commands are dropped while there is a fault"
        self.set_guiding(False)
        self._in_joint_space = in_joint_space
        self._operation_before = self._control.getAsyncOperationProgressEx().operationId()
        return self._control

    def _safety_trouble(self) -> str | None:
        bits = self._receive.getSafetyStatusBits()
        for mask, trouble in _SAFETY_STOPS.items():
            if bits & mask:
                return trouble
        if self._receive.getRobotMode() != _RUNNING:
            return "The robot is not started. Power it on and release its brakes on the pendant, then clear the fault."
        return None
