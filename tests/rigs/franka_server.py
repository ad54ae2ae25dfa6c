"""franky-sim, with the faults that it does not raise by itself."""

import json
import socket
import struct
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
from franky_sim import franka_robot_protocol as protocol
from franky_sim.franka_robot_server import FrankaRobotServer
from franky_sim.franka_server import ConnectCommand, MessageHeader
from franky_sim.mujoco_simulator import MujocoSimulator

from tests.rigs.rig import answer

CARTESIAN_REFLEX = tuple(index == 7 for index in range(41))
STIFFNESS_N_M = 3000
STIFFNESS = np.array([4500, 4500, 3500, 3500, 900, 900, 700])
"""With franky-sim's own gains, the wrist chatters and the arm trails its commands by 0.1 s."""


class Controller(FrankaRobotServer):
    reflex = False
    silent = False
    moves = 0
    mode = None
    surface_m, weight_n = -np.inf, 0.0
    thresholds = None

    def __init__(self, robot, address):
        super().__init__(robot, [address])
        self.stops_s, self.commanded = [], []

    @property
    def robot_state(self):
        state = super().robot_state
        pressed_n = STIFFNESS_N_M * max(0.0, self.surface_m - state.O_T_EE[14])
        state = state.replace(O_F_ext_hat_K=(0.5, -1.0, 2.0 + self.weight_n - pressed_n, 0, 0, 0))
        state = state.replace(robot_mode=protocol.RobotMode[self.mode]) if self.mode else state
        return state.replace(robot_mode=protocol.RobotMode.kReflex, errors=CARTESIAN_REFLEX) if self.reflex else state

    def start_motion(self, *arguments):
        self.moves += 1
        self.commanded.append([])
        super().start_motion(*arguments)

    def _handle_udp_command(self, data):
        command = protocol.UDPCommand.from_bytes(data)
        if self.commanded and command.message_id:
            self.commanded[-1].append([command.message_id, *(command.q_c if any(command.q_c) else command.O_T_EE_c)])
        super()._handle_udp_command(data)

    def commands(self):
        """For each move: the millisecond of each command, with its joints or its pose."""
        return self.commanded

    def set_mode(self, name):
        self.mode = name

    def lay_surface(self, height_m):
        self.surface_m = height_m

    def hang_weight(self, weight_n):
        self.weight_n = weight_n

    def stop_motion(self, send_preemption_signal=True):
        if send_preemption_signal:
            self.stops_s.append(time.monotonic())
        super().stop_motion(send_preemption_signal)

    def status(self):
        state = self.robot.state
        return {
            "base_from_tip": np.reshape(state.O_T_EE, (4, 4)).T.tolist(),
            "joints_rad": state.q,
            "moving": bool(self.current_motion_id),
            "opening_m": self.robot.hand_width,
            "payload_kg": state.m_load,
            "moves": self.moves,
            "thresholds": self.thresholds,
            "stops_s": self.stops_s,
        }

    def trip(self):
        self.reflex = True
        self._abort(protocol.MoveStatus.kReflexAborted)

    def drop_link(self):
        self.reset_state()
        self.gripper_server.reset_state()

    def silence(self, silent):
        self.silent = silent
        self._abort(None)  # a controller that gets no commands brakes

    def _abort(self, status):
        self.stop_motion(send_preemption_signal=False)
        if self.current_motion_id and status:
            move = protocol.RobotCommand.kMove
            protocol.BaseCommand.send_response(self._tcp_socket, move, self.current_motion_id, status)
        self.reset_current_motion_id()


def keep_to(address):
    """franky-sim would bind its datagram sockets on every interface."""
    bind = socket.socket.bind
    socket.socket.bind = lambda self, place: bind(self, (address, place[1]))


def refuse_clients(version):
    def refuse(command, server, command_type_struct):
        header = MessageHeader(command.command_type, command.command_id, 3).to_bytes(command_type_struct)
        command.client_socket.sendall(header + struct.pack("<BH", 1, version))

    ConnectCommand.handle = refuse


def strip_looks(scene):
    """Loading the meshes that are only for show takes most of the start."""
    for body in scene.iter("body"):
        for geom in body.findall("geom[@class='visual']"):
            body.remove(geom)
    used, assets = {geom.get("mesh") for geom in scene.iter("geom")}, scene.find("asset")
    for mesh in assets.findall("mesh"):
        if mesh.get("name", Path(mesh.get("file")).stem) not in used:
            assets.remove(mesh)


def change_tip_at_rest(robot):
    """franky-sim would report the jump to a new tip as a velocity, which the next move then starts from."""
    set_tip = robot.set_NE_T_EE

    def change(nominal_from_tip):
        set_tip(nominal_from_tip)
        robot._tracked_state_components["O_T_EE_c"].observers["fd"].clear()

    robot.set_NE_T_EE = change


def recover(command, server):
    server.reflex = False
    command.reply(0)


def note_thresholds(command, server):
    server.thresholds = [max(command.upper_force_thresholds_nominal), max(command.upper_torque_thresholds_nominal)]
    command.reply(0)


def ticks_of(path, place):
    """Yields once for each millisecond, but never gets far ahead of the other controller once that has started."""
    ticks = np.memmap(path, np.int64, "r+")
    ticks[place] = ticks[1 - place] + 1
    while True:
        give_up_s = time.monotonic() + 0.2
        while ticks[1 - place] and ticks[place] > ticks[1 - place] + 5:
            if time.monotonic() > give_up_s:
                break
            time.sleep(0.0005)
        ticks[place] += 1
        yield


def serve(address, joints_rad, version, clock):
    keep_to(address)
    protocol.AutomaticErrorRecoveryCommand.handle = recover
    protocol.SetCollisionBehaviorCommand.handle = note_thresholds
    if version != 10:
        refuse_clients(version)
    with MujocoSimulator() as world:
        controller = Controller(world.add_robot(initial_q=joints_rad, kp=STIFFNESS, kv=0.044 * STIFFNESS), address)
        change_tip_at_rest(controller.robot)
        strip_looks(world.scene)
        controller.init()
        world.start()
        for _ in ticks_of(*clock) if clock else count():
            began_s = time.monotonic()
            if controller.silent:
                controller._post_process_commands()
            else:
                controller.process_commands()
            world.step()
            if not controller.silent:
                controller.send_state()
            answer(controller)
            time.sleep(max(0.0, began_s + 0.001 - time.monotonic()))


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
