"""The ports of a UR controller: RTDE, the dashboard, the script port and Robotiq's socket."""

import json
import select
import socket
import struct
import sys
import time

import numpy as np

from tests.rigs.rig import answer
from tests.rigs.robotiq import Robotiq
from tests.rigs.ur_robot import EMERGENCY_STOP, NORMAL, PROTECTIVE_STOP, SAFEGUARD_STOP, UrRobot

RTDE, DASHBOARD, SCRIPT, ROBOTIQ = 30004, 29999, 30003, 63352
PERIOD_S = 0.008
CODES = {"DOUBLE": "d", "VECTOR3D": "3d", "VECTOR6D": "6d", "INT32": "i", "UINT32": "I", "UINT64": "Q", "UINT8": "B"}
BANKS = {"standard": 0, "configurable": 8, "tool": 16}


def type_of(name):
    if "int_register" in name or name == "robot_mode":
        return "INT32"
    if name in ("actual_q", "target_qd", "actual_TCP_pose", "actual_TCP_force", "external_force_torque"):
        return "VECTOR6D"
    if name == "payload_cog":
        return "VECTOR3D"
    if name == "actual_digital_output_bits":
        return "UINT64"
    if name.endswith(("status_bits", "runtime_state", "slider_mask")):
        return "UINT32"
    return "UINT8" if "digital_output" in name or name.endswith(("output_mask", "output_type")) else "DOUBLE"


def layout(names):
    return ">" + "".join(CODES[type_of(name)] for name in names)


class Client:
    def __init__(self, connection, port):
        self.connection, self.port, self.unread = connection, port, b""
        self.outputs, self.inputs, self.streaming = [], [], False

    def send_packet(self, kind, payload):
        self.connection.sendall(struct.pack(">Hc", 3 + len(payload), kind) + payload)


class Controller:
    def __init__(self, address, model, version, joints_rad, remote, robotiq, payload_kg):
        self.robot, self.robotiq = UrRobot(model, joints_rad, payload_kg), Robotiq(robotiq)
        self.version, self.remote = version, remote
        self.listeners = {socket.create_server((address, port)): port for port in (RTDE, DASHBOARD, SCRIPT, ROBOTIQ)}
        self.clients, self.silent, self.outputs, self.connections = {}, False, 0, 0
        self.holding_speed = self.slider = 1.0

    def status(self):
        robot = self.robot
        return {
            "base_from_tip": robot.base_from_tip.tolist(),
            "joints_rad": robot.joints_rad.tolist(),
            "moving": robot.path is not None or robot.servo is not None,
            "opening_m": 0.085 * (1 - self.robotiq.position / 255),
            "payload_kg": robot.payload_kg,
            "moves": robot.moves,
            "stops_s": robot.stops_s,
            "outputs": self.outputs,
            "guiding": robot.guiding,
            "program_running": robot.running,
            "force_n": robot.force_n,
            "ramps_s": robot.ramps_s,
            "connections": self.connections,
            "activations": self.robotiq.activations,
        }

    def servoed(self):
        """When each servo target came, and its joints."""
        return self.robot.servoed

    def calibrate(self, offsets_rad):
        self.robot.offsets_rad = np.array(offsets_rad)

    def trip(self):
        self.robot.end_script(PROTECTIVE_STOP)

    def emergency_stop(self, pressed):
        self.robot.end_script(EMERGENCY_STOP if pressed else NORMAL)

    def safeguard(self, broken):
        """It pauses the program, which resumes by itself once the safeguard is whole again."""
        self.robot.safety, self.robot.paused = SAFEGUARD_STOP if broken else NORMAL, broken and self.robot.running

    def pause(self, paused):
        """From the pendant."""
        self.robot.paused = paused and self.robot.running

    def set_remote(self, remote):
        self.remote = remote

    def set_safety_bits(self, bits):
        self.robot.end_script(bits)

    def set_slider(self, share):
        self.slider = share

    def lay_surface(self, height_m):
        self.robot.surface_m = height_m

    def end_program(self):
        self.robot.end_script()

    def crawl_while_holding(self):
        self.holding_speed = 0.03

    def robotiq_fault(self, code):
        self.robotiq.registers["FLT"] = code

    def drop_link(self):
        while self.clients:
            self.clients.popitem()[0].close()

    def silence(self, silent):
        self.silent = silent

    @property
    def speed_share(self):
        return self.slider * (self.holding_speed if self.robotiq.position == 255 else 1.0)

    def run(self):
        due_s = 0.0
        while True:
            sockets = [] if self.silent else [*self.listeners, *self.clients]
            for ready in select.select(sockets, [], [], max(0.0, due_s - time.monotonic()))[0]:
                self._accept(ready) if ready in self.listeners else self._serve(self.clients[ready], self._read)
            if time.monotonic() >= due_s:
                due_s = time.monotonic() + PERIOD_S
                self.robot.tick(self.speed_share)
                self.robotiq.tick()
                self._values = self._output_values()
                for client in [client for client in self.clients.values() if client.streaming and not self.silent]:
                    self._serve(client, self._stream)
            answer(self)

    def _accept(self, listener):
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.clients[connection] = Client(connection, self.listeners[listener])
        self.connections += 1
        if self.listeners[listener] == DASHBOARD:
            self._serve(self.clients[connection], lambda _: connection.sendall(b"Connected: Dashboard Server\n"))

    def _serve(self, client, step):
        try:
            step(client)
        except ConnectionError:
            self.clients.pop(client.connection).connection.close()

    def _read(self, client):
        received = client.connection.recv(1 << 20)
        if not received:
            raise ConnectionError
        client.unread += received
        if client.port == RTDE:
            while len(client.unread) >= (size := max(3, int.from_bytes(client.unread[:2]))):
                packet, client.unread = client.unread[:size], client.unread[size:]
                self._rtde(client, packet[2:3], packet[3:])
            return
        *lines, client.unread = client.unread.split(b"\n")
        for line in map(bytes.decode, lines):
            if client.port != SCRIPT:
                reply = self.robotiq.reply if client.port == ROBOTIQ else self._dashboard
                client.connection.sendall(reply(line).encode())
            elif line == "end":
                self.robot.start_script()

    def _dashboard(self, line):
        if line == "stop" and not self.remote:
            return "Command is not allowed due to safety reasons, please switch robot to Remote Control mode\n"
        if line == "stop":
            self.robot.end_script()
        if line == "unlock protective stop" and self.robot.safety == PROTECTIVE_STOP:
            self.robot.safety = NORMAL
        return {
            "PolyscopeVersion": f"URSoftware {self.version}.1 (Jan 01 2024)\n",
            "get serial number": "20205500000\n",
            "is in remote control": f"{str(self.remote).lower()}\n",
            "stop": "Stopped\n",
            "unlock protective stop": "Protective stop releasing\n",
        }[line]

    def _rtde(self, client, kind, payload):
        if kind == b"U":
            self._take_inputs(client.inputs[payload[0] - 1], payload[1:])
        elif kind == b"v":
            client.send_packet(kind, struct.pack(">4I", *map(int, self.version.split(".")), 1))
        elif kind in b"OI":
            names = payload[8 if kind == b"O" else 0 :].decode().strip(",").split(",")
            recipes = client.outputs if kind == b"O" else client.inputs
            recipes.append(names)
            client.send_packet(kind, bytes([len(recipes)]) + ",".join(map(type_of, names)).encode())
        else:
            client.streaming = kind == b"S"
            client.send_packet(kind, b"\1")

    def _take_inputs(self, names, payload):
        size = struct.calcsize(layout(names))
        values = dict(zip(names, struct.unpack(layout(names), payload[:size].ljust(size, b"\0")), strict=False))
        if "input_int_register_0" in values:
            numbers = np.array([value for name, value in values.items() if "double" in name])
            self.robot.obey(values["input_int_register_0"], numbers)
        for bank, shift in BANKS.items():
            mask = values.get(f"{bank}_digital_output_mask", 0) << shift
            self.outputs = self.outputs & ~mask | values.get(f"{bank}_digital_output", 0) << shift & mask

    def _output_values(self):
        robot = self.robot
        return {
            "timestamp": [time.monotonic()],
            "actual_q": robot.joints_rad,
            "target_qd": robot.speeds_rad_s,
            "actual_TCP_pose": robot.pose,
            "actual_digital_output_bits": [self.outputs],
            "robot_mode": [7],
            "robot_status_bits": [1 | (robot.running and not robot.paused) << 1],
            "safety_status_bits": [robot.safety],
            "runtime_state": [4 if robot.paused else 2 if robot.running else 1],
            "target_speed_fraction": [self.speed_share],
            "speed_scaling": [1.0],
            "actual_TCP_force": [1.5, -2.0, 3.0 + robot.force_n, 0, 0, 0],
            "payload": [robot.payload_kg],
            "payload_cog": [0, 0, 0.05],
            "output_int_register_0": [robot.handshake],
            "output_int_register_2": [robot.operation << 24 | (robot.path is not None) << 15],
        } | {f"output_double_register_{index}": [value] for index, value in enumerate(robot.answer)}

    def _stream(self, client):
        names = client.outputs[-1]
        values = [value for name in names for value in self._values.get(name, [0])]
        client.send_packet(b"U", b"\1" + struct.pack(layout(names), *values))


if __name__ == "__main__":
    Controller(**json.loads(sys.argv[1])).run()
