"""What a UR arm running ur_rtde's script does with each command. Its kinematics are not the product's."""

import time

import numpy as np
from scipy.spatial.transform import Rotation

from tests.rigs.ur_arm import base_from_flange, joints_near

READY, DONE = 1, 2
NORMAL, PROTECTIVE_STOP, SAFEGUARD_STOP, EMERGENCY_STOP = 1, 1 << 2, 1 << 4, 1 << 7
MOVE_J, MOVE_L, SET_PAYLOAD, TEACH, END_TEACH, SET_TCP, STOP_L, STOP_J = 1, 3, 17, 18, 19, 29, 33, 34
SET_WATCHDOG, START_CONTACT_DETECTION, STOP_CONTACT_DETECTION, STOP_SCRIPT = 35, 62, 63, 255
SERVO_J, SERVO_STOP, INVERSE_KINEMATICS = 11, 16, 30
STIFFNESS_N_M, CONTACT_N = 5000, 5


def matrix(pose):
    result = np.eye(4)
    result[:3, 3], result[:3, :3] = pose[:3], Rotation.from_rotvec(pose[3:]).as_matrix()
    return result


class UrRobot:
    """Moves at constant speed, and stops at once. A paused program keeps its move, and its watchdog stands still.

    Its servo trails its target, and goes on until `servoStop`. As on a robot, any other motion meanwhile ends the
    program. `offsets_rad` are those of its calibration, which the product's model does not know.
    """

    def __init__(self, model, joints_rad, payload_kg):
        self._model = model
        self.joints_rad, self.speeds_rad_s = np.array(joints_rad), np.zeros(6)
        self.flange_from_tip, self.payload_kg = np.eye(4), payload_kg
        self.paused, self.detecting_contact, self.surface_m, self.ramps_s = False, False, -np.inf, []
        self.safety, self.running, self.guiding, self.handshake = NORMAL, False, False, 0
        self.moves, self.stops_s, self.operation = 0, [], 0
        self.offsets_rad, self.answer, self.servoed = np.zeros(6), np.zeros(6), []
        self.path = self.servo = self._watchdog_s = None
        self._kicked_s = self._ticked_s = time.monotonic()

    @property
    def base_from_tip(self):
        return base_from_flange(self._model, self.joints_rad + self.offsets_rad) @ self.flange_from_tip

    @property
    def pose(self):
        tip = self.base_from_tip
        return [*tip[:3, 3], *Rotation.from_matrix(tip[:3, :3]).as_rotvec()]

    @property
    def force_n(self):
        return STIFFNESS_N_M * max(0.0, self.surface_m - self.base_from_tip[2, 3])

    def start_script(self):
        if self.safety == NORMAL:
            self.running, self.handshake = True, READY

    def end_script(self, safety=None):
        self.running = self.guiding = self.paused = self.detecting_contact = False
        self.path = self.servo = self._watchdog_s = None
        self.safety = safety or self.safety

    def obey(self, command, numbers):
        self._kicked_s = time.monotonic()
        if self.paused:
            return
        if not self.running or command == 0:
            self.handshake = READY if self.running else 0
        elif command == SERVO_J:
            self.moves += self.servo is None
            self.servo = numbers[:6], numbers[9]
            self.servoed.append([self._kicked_s, *numbers[:6]])
        elif self.servo and command in (MOVE_J, MOVE_L, STOP_L, STOP_J):
            self.end_script()
        elif self.handshake == READY:
            self.handshake = DONE
            self._execute(command, numbers)

    def tick(self, speed_slider):
        now_s, before = time.monotonic(), self.joints_rad
        step_s, self._ticked_s = now_s - self._ticked_s, now_s
        if self.paused:
            self._kicked_s, speed_slider = now_s, 0.0
        if self._watchdog_s and now_s - self._kicked_s > self._watchdog_s:
            self.end_script(PROTECTIVE_STOP)
        if self.path:
            self._share = min(1.0, self._share + speed_slider * step_s / self._duration_s)
            self.joints_rad = self.path(self._share)
            self.path = self.path if self._share < 1 else None
            if self.detecting_contact and self.force_n > CONTACT_N:
                self.joints_rad, self.path, self.detecting_contact = before, None, False
        if self.servo and not self.paused:
            target_rad, lookahead_s = self.servo
            self.joints_rad = target_rad + (before - target_rad) * np.exp(-2 * step_s / lookahead_s)
        self.speeds_rad_s = (self.joints_rad - before) / step_s

    def _execute(self, command, numbers):
        if command in (MOVE_J, MOVE_L):
            self.ramps_s.append(numbers[6] / numbers[7])
        if command in (START_CONTACT_DETECTION, STOP_CONTACT_DETECTION):
            self.detecting_contact = command == START_CONTACT_DETECTION
        elif command == MOVE_J:
            start, travel = self.joints_rad, numbers[:6] - self.joints_rad
            self._begin(lambda share: start + share * travel, np.abs(travel).max() / numbers[6])
        elif command == MOVE_L:
            self._begin_line(matrix(numbers[:6]), numbers[6])
        elif command in (STOP_L, STOP_J):
            self.stops_s.append(time.monotonic())
            self.path = None
        elif command == SERVO_STOP:
            self.stops_s.append(time.monotonic())
            self.servo = None
        elif command == INVERSE_KINEMATICS:
            self.answer = self._joints_for(matrix(numbers[:6]), numbers[6:12])
        elif command == SET_TCP:
            self.flange_from_tip = matrix(numbers[:6])
        elif command == SET_PAYLOAD:
            self.payload_kg = numbers[0]
        elif command == SET_WATCHDOG:
            self._watchdog_s = 1 / numbers[0]
        elif command in (TEACH, END_TEACH):
            self.guiding = command == TEACH
        elif command == STOP_SCRIPT:
            self.end_script()

    def _joints_for(self, base_from_tip, near_rad):
        flange = base_from_tip @ np.linalg.inv(self.flange_from_tip)
        if (joints_rad := joints_near(self._model, flange, near_rad + self.offsets_rad)) is None:
            self.end_script(PROTECTIVE_STOP)
            return self.joints_rad
        return joints_rad - self.offsets_rad

    def _begin(self, path, duration_s):
        self.path, self._share, self._duration_s = path, 0.0, max(duration_s, 1e-3)
        self.moves, self.operation = self.moves + 1, (self.operation + 1) % 128

    def _begin_line(self, end, speed):
        start = self.base_from_tip
        shift_m = start[:3, :3].T @ (end - start)[:3, 3]
        turn_rad = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()

        def path(share):
            return self._joints_for(start @ matrix(share * np.r_[shift_m, turn_rad]), self.joints_rad)

        self._begin(path, max(np.linalg.norm(shift_m), np.linalg.norm(turn_rad)) / speed)
