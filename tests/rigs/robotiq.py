"""The registers behind a Robotiq gripper's socket."""

import time

_ACTIVATION_S = 0.2
_STEPS_PER_S = 800


class Robotiq:
    def __init__(self, present):
        self._present, self._activated_s, self._ticked_s = present, None, time.monotonic()
        self.registers = {"ACT": 0, "PRE": 0, "FLT": 0}
        self.position, self.activations = 0.0, 0

    def tick(self):
        now_s = time.monotonic()
        reach, self._ticked_s = (now_s - self._ticked_s) * _STEPS_PER_S, now_s
        self.position = min(max(self.registers["PRE"], self.position - reach), self.position + reach)

    def reply(self, line):
        verb, *words = line.split()
        if verb == "GET":
            return f"{words[0]} {self._get(words[0]) if self._present else '?'}\n"
        for register, value in zip(words[::2], map(int, words[1::2]), strict=True):
            self._set(register, value)
        return "ack"

    def _get(self, register):
        status = 0 if self._activated_s is None else 3 if time.monotonic() > self._activated_s else 1
        arrived = 3 if self.position == self.registers["PRE"] else 0
        return (self.registers | {"STA": status, "OBJ": arrived, "POS": round(self.position)})[register]

    def _set(self, register, value):
        if register == "ACT":
            self._activated_s = time.monotonic() + _ACTIVATION_S if value else None
            self.activations += value
            self.registers["FLT"] = 0
        elif register == "POS" and self._get("STA") == 3:
            self.registers["PRE"] = value
        self.registers[register] = value
