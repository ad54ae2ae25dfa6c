"""A UR arm through ur_rtde, in the child process. Moves are asynchronous, since nothing interrupts the other kind.

A trajectory is streamed to `servoJ`. That runs in a thread of ur_rtde's script which only `servoStop` ends.
"""

import math
import resource
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from dashboard_client import DashboardClient
from rtde_control import RTDEControlInterface
from rtde_receive import RTDEReceiveInterface

from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.sdk_child import Checks, Link, Reading
from app.models.errors import DeviceFault

RATE_HZ = 125.0
"""The most that a CB3 offers, and enough for an e-Series."""
_WATCHDOG_HZ = 2.5
_SLOWEST = 1e-4
_BRAKING_M_S2, _BRAKING_RAD_S2 = 3.0, 4.0
_LOOKAHEAD_S, _GAIN = 0.1, 300
"""The script's own defaults, which smooth over a computer that is not real-time."""
_ARRIVED_RAD, _SETTLING_LIMIT_S = 5e-4, 0.6
_CALIBRATION_RAD = 0.05
"""The most by which the controller's own kinematics may move a trajectory's end."""
_UNLOCKING_LIMIT_S = 8.0
"""A controller refuses to unlock within five seconds of a protective stop."""
_RUNNING = 7
_PROGRAM_STOPPED, _PROGRAM_PAUSED = 1, (3, 4, 5)
"""Of `runtime_state`. The last are pausing, paused and resuming, in which ur_rtde counts no program as running."""
_OUTPUTS = [
    *("timestamp", "actual_q", "target_qd", "actual_TCP_pose", "actual_TCP_force"),
    *("robot_mode", "safety_status_bits", "runtime_state", "target_speed_fraction", "speed_scaling"),
]
_REPORTS_PAYLOAD = {3: (3, 11, 0), 5: (5, 5, 1)}
_DETECTS_CONTACT = (5, 4)
"""On an older PolyScope, ur_rtde's script starts its contact detection all the same, and never detects any."""
_PAYLOAD_TOLERANCE_KG, _CENTRE_TOLERANCE_M = 0.2, 0.02
_PROTECTIVE_STOP = 1 << 2
_SAFETY_STOPS = {
    0b111 << 5: "The emergency stop is pressed. Release it and start the robot on the pendant, then clear the fault.",
    0b11 << 8: "The safety system reports a violation or a fault. See the pendant.",
    1 << 4: "A safeguard has stopped the arm. Reset it, then clear the fault.",
    _PROTECTIVE_STOP: "A protective stop halted the arm. Free its way, then clear the fault.",
    1 << 3: "The arm is in recovery mode, beyond a safety limit. Bring it back from the pendant, then clear the fault.",
    1 << 10: "The safety system has stopped the arm, as a released enabling device does. See the pendant.",
}
_PAUSED = "The program on the robot was paused, so it is ended. Clear the fault to go on."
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


class _Stream:
    """The place on a trajectory. A servo obeys the speed slider only by falling behind, so its target slows too."""

    def __init__(self, trajectory: JointTrajectory) -> None:
        self._trajectory = trajectory
        self._gone_s, self._asked_s = 0.0, time.monotonic()

    def next_rad(self, speed_share: float) -> list[float]:
        """After a stall it goes on from where it was, rather than leap ahead."""
        before_s, self._asked_s = self._asked_s, time.monotonic()
        self._gone_s += min(self._asked_s - before_s, _LOOKAHEAD_S) * min(speed_share, 1.0)
        return self._trajectory.at(self._gone_s)[0].tolist()

    def is_over(self, joints_rad: list[float]) -> bool:
        arrived = np.abs(joints_rad - self._trajectory.joints_rad[-1]).max() < _ARRIVED_RAD
        return self._gone_s >= self._trajectory.duration_s + (0.0 if arrived else _SETTLING_LIMIT_S)


@dataclass
class UrLink(Link):
    host: str
    flange_from_tip: list[float]
    payload_kg: float
    payload_centre_m: tuple[float, float, float] | None
    has_force_sensor: bool
    senses_contact: bool

    is_arm = True
    period_s = 1 / RATE_HZ
    silence_limit_s = 0.5
    _control = None
    _stream = None
    _servoing = False
    """Until the script has ended its servo, which a paused one cannot."""
    _operation_before = None
    """Set from a move's command until the controller shows that it has begun."""
    _in_joint_space = False
    _guiding = False
    _refused = False
    _detecting_contact = False
    _ending_program = False
    """A paused program would resume its move, so from then on it is not fed, and is ended as soon as it can be."""

    def open(self) -> None:
        self._listen()
        if trouble := self._version_trouble():
            raise DeviceFault(trouble)
        if not self._safety_trouble():
            self._take_control()

    def read(self) -> Reading:
        receive = self._receive
        if not receive.isConnected() or (self._control and not self._control.isConnected()):
            raise ConnectionError("the controller closed the connection")
        fault, moving = self._safety_trouble(), any(abs(speed) > 1e-6 for speed in receive.getTargetQd())
        if receive.getRuntimeState() in _PROGRAM_PAUSED and not self._ending_program:
            self._ending_program, fault = True, fault or _PAUSED
        elif self._ending_program:
            self._end_program()
        if self._control and self._control.isProgramRunning() and not (fault or self._ending_program):
            moving = self._tend_program(self._control) or moving
            if self._detecting_contact and not moving:
                self._detecting_contact, moving = False, True
                self._control.stopContactDetection()  # returns once the script has backed off to the first touch
            fault = "The controller refused a command. See the pendant's log." if self._refused else None
        else:
            fault = fault or _SCRIPT_ENDED
        force_n = np.array(receive.getActualTCPForce()[:3]) if self.has_force_sensor else None
        more = {"force_n": force_n, "speed_share": receive.getTargetSpeedFraction()}
        values = receive.getActualTCPPose(), receive.getActualQ(), more
        fault = fault or self._payload_trouble()
        return Reading(receive.getTimestamp(), values, moving and not self._guiding, fault, limp=self._guiding)

    def move_tip(self, pose: list[float], speed: float, ramp_s: float, until_contact: bool) -> None:
        control, speed = self._before_move(in_joint_space=False), max(speed, _SLOWEST)
        self._detecting_contact = until_contact
        ready = not until_contact or control.startContactDetection([0.0] * 6)  # along the tip's own velocity
        self._refused = not (ready and control.moveL(pose, speed, speed / ramp_s, True))

    def move_joints(self, joints_rad: list[float], duration_s: float, ramp_s: float) -> None:
        travel_rad = max(abs(to - now) for to, now in zip(joints_rad, self._receive.getActualQ(), strict=True))
        control = self._before_move(in_joint_space=True)
        speed_rad_s = max(travel_rad / duration_s, _SLOWEST)
        self._refused = not control.moveJ(joints_rad, speed_rad_s, speed_rad_s / ramp_s, True)

    def follow(self, trajectory: JointTrajectory, pose: list[float] | None) -> None:
        """Each UR has calibrated kinematics of its own, by which the trajectory must end at the pose."""
        control, end_rad = self._before_move(in_joint_space=False), trajectory.joints_rad[-1]
        own_rad = np.array(control.getInverseKinematics(pose, end_rad.tolist())) if pose else end_rad
        self._operation_before = None
        self._refused = not (own_rad.shape == end_rad.shape and np.abs(own_rad - end_rad).max() <= _CALIBRATION_RAD)
        if not self._refused:
            self._stream = _Stream(trajectory.between(np.array(self._receive.getActualQ()), own_rad))

    def set_guiding(self, guiding: bool) -> None:
        """A controller that does not report its payload is left to the freedrive button of its pendant."""
        if self._control and guiding != self._guiding and self._reports_payload:
            self._guiding = guiding
            self._refused = not (self._control.teachMode() if guiding else self._control.endTeachMode())

    def stop(self) -> None:
        self._operation_before = self._stream = None
        self._ending_program |= not self._brake()
        if self._ending_program:
            self._end_program()

    def recover(self) -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, _OPEN_FILES)
        self._dashboard.disconnect()  # a connection that has seen local control takes no command again
        self._connect_dashboard()
        self._ending_program |= self._receive.getRuntimeState() in _PROGRAM_PAUSED
        end_s = time.monotonic() + _UNLOCKING_LIMIT_S
        while time.monotonic() < end_s:
            if self._ending_program:
                self._end_program()
            elif self._receive.getSafetyStatusBits() & _PROTECTIVE_STOP:
                with suppress(RuntimeError):
                    self._dashboard.unlockProtectiveStop()
            else:
                break
            time.sleep(0.1)
        if not (self._safety_trouble() or self._ending_program):
            self._take_control()

    def close(self) -> None:
        """A script left running would trip its watchdog, and that is a protective stop."""
        while self._control and self.read().moving:
            time.sleep(self.period_s)
        if self._control:
            self._control.stopScript()

    def check(self) -> Checks:
        """The control interface is left alone: connecting it would stop the robot's program."""
        self._listen()
        yield f"The controller runs PolyScope {'.'.join(map(str, self._release))}.", self._version_trouble()
        if self._release >= (5, 6):
            remote = self._dashboard.isInRemoteControl()
            yield f"Remote control is {'on' if remote else 'off'}.", None if remote else _REMOTE_CONTROL
        trouble = self._safety_trouble()
        yield f"The arm is {'not ' if trouble else ''}ready to move.", trouble
        if self._reports_payload:
            yield f"Its payload is {self._receive.getPayload():.2f} kg.", self._payload_trouble()
        yield f"Its speed slider is at {self._receive.getTargetSpeedFraction():.0%}.", None

    def explain(self, error: Exception) -> str:
        if "remote control" in str(error):
            return f"It is under local control. {_REMOTE_CONTROL}"
        if "already in use" in str(error):
            return "Its RTDE registers are taken. End other clients, and turn off EtherNet/IP, PROFINET and MODBUS."
        return super().explain(error)

    def _connect_dashboard(self) -> None:
        """It stays open, since no socket can be made once the arm is under control."""
        self._dashboard = DashboardClient(self.host)
        self._dashboard.connect()

    def _listen(self) -> None:
        self._connect_dashboard()
        self._release = tuple(int(number) for number in self._dashboard.polyscopeVersion().split(".")[:3])
        self._reports_payload = self._release >= _REPORTS_PAYLOAD.get(self._release[0], ())
        payload = ["payload", "payload_cog"] if self._reports_payload else []
        self._receive = RTDEReceiveInterface(self.host, RATE_HZ, _OUTPUTS + payload)

    def _tend_program(self, control: RTDEControlInterface) -> bool:
        """Feeds its watchdog, and tells whether it has a move in hand."""
        if self._stream:
            self._servo(control, self._stream)
            return True
        control.kickWatchdog()
        status = control.getAsyncOperationProgressEx()
        if status.operationId() != self._operation_before:
            self._operation_before = None
        return status.isAsyncOperationRunning() or self._operation_before is not None

    def _servo(self, control: RTDEControlInterface, stream: _Stream) -> None:
        """Each target feeds the watchdog. A kick would overwrite it in its register before the script has read it."""
        if stream.is_over(self._receive.getActualQ()):
            self._stream, self._servoing = None, False
            self._refused = not control.servoStop(_BRAKING_M_S2)
        else:
            self._servoing, target_rad = True, stream.next_rad(self._receive.getSpeedScalingCombined())
            self._refused = not control.servoJ(target_rad, 0.0, 0.0, self.period_s, _LOOKAHEAD_S, _GAIN)

    def _brake(self) -> bool:
        """False where the script did not take the command, as a paused one does not."""
        control = self._control
        if not (control and control.isConnected() and control.isProgramRunning()):
            return False
        if self._servoing:
            if not control.servoStop(_BRAKING_M_S2):
                return False
            self._servoing = False
        elif self._in_joint_space:
            control.stopJ(_BRAKING_RAD_S2, True)
        else:
            control.stopL(_BRAKING_M_S2, True)
        self.set_guiding(False)
        return control.isProgramRunning()

    def _end_program(self) -> None:
        self._guiding = self._detecting_contact = False
        if self._receive.getRuntimeState() == _PROGRAM_STOPPED:
            self._ending_program = False
            return
        try:
            self._dashboard.stop()
        except RuntimeError:  # under local control, where only the script itself still listens
            if self._brake() and self._control:
                self._control.stopScript()

    def _take_control(self) -> None:
        if self._control is None:
            self._control = RTDEControlInterface(self.host, RATE_HZ)
        elif not self._control.isProgramRunning():
            self._control.reuploadScript()
            while not self._control.isProgramRunning():
                time.sleep(self.period_s)
        control = self._control
        self._refused = not (control.setTcp(self.flange_from_tip) and control.setWatchdog(_WATCHDOG_HZ))
        self._guiding = self._servoing = False
        self._operation_before = self._stream = None
        time.sleep(3 / RATE_HZ)  # until reported poses are those of the new tip
        forbid_reconnecting()

    def _before_move(self, in_joint_space: bool) -> RTDEControlInterface:
        assert self._control, "commands are dropped while there is a fault"
        self.set_guiding(False)
        self._in_joint_space = in_joint_space
        self._operation_before = self._control.getAsyncOperationProgressEx().operationId()
        return self._control

    def _version_trouble(self) -> str | None:
        if self.senses_contact and self._release < _DETECTS_CONTACT:
            return "It detects contact from PolyScope 5.4. Update it, or set contact_sensing to false."
        return "Update it to PolyScope 3.5 or later." if self._release < (3, 5) else None

    def _payload_trouble(self) -> str | None:
        """The pendant's is never replaced: freedrive on a wrong one lets the arm fall or rise."""
        if not self._reports_payload:
            return None
        mass_kg, centre_m = self._receive.getPayload(), self._receive.getPayloadCog()
        mend = "Measure it under Installation on the pendant, and give the same in the cell file."
        if abs(mass_kg - self.payload_kg) > _PAYLOAD_TOLERANCE_KG:
            return f"Its payload is {mass_kg:.2f} kg on the pendant, but payload_kg is {self.payload_kg:g}. {mend}"
        if self.payload_centre_m and math.dist(centre_m, self.payload_centre_m) > _CENTRE_TOLERANCE_M:
            return f"Its payload's centre is at {np.round(centre_m, 3).tolist()}, not at payload_centre_m. {mend}"
        return None

    def _safety_trouble(self) -> str | None:
        bits = self._receive.getSafetyStatusBits()
        for mask, trouble in _SAFETY_STOPS.items():
            if bits & mask:
                return trouble
        if self._receive.getRobotMode() != _RUNNING:
            return "The robot is not started. Power it on and release its brakes on the pendant, then clear the fault."
        return None
