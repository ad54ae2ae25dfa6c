"""The shipped two-arm cell without a cloth, which notes every command that reaches an adapter."""

from types import SimpleNamespace

from app.hardware.cell import Cell
from app.hardware.cell_file import read_cell_file
from app.hardware.simulated.arms import simulated_manipulators
from app.hardware.simulated.clock import SimulatedClock
from app.models.layout import Mode

LAYOUT = read_cell_file("sim")


def spy_on(cell):
    """The list to which every motion command is added from now on."""
    commands = []
    for each in cell.manipulators:
        moves = [(each.arm, name) for name in ("move_tip", "move_joints", "follow")]
        for device, name in (*moves, (each.gripper, "set_closed")):
            command = getattr(device, name)
            setattr(device, name, lambda *given, command=command: (commands.append(given), command(*given)))
    return commands


class BareCell(Cell):
    @classmethod
    def built(cls, mode=Mode.SIMULATION):
        clock = SimulatedClock(paced=False)
        camera = SimpleNamespace(frozen_s=None, latest=lambda: SimpleNamespace(time_s=camera.frozen_s))
        camera.clear_fault = lambda: None
        arms = simulated_manipulators(LAYOUT, clock)
        cell = cls(name="bare", mode=mode, layout=LAYOUT, clock=clock, camera=camera, manipulators=arms)
        cell.commands, cell.path_m, cell._alarms = spy_on(cell), [], []
        clock.on_tick = cell._tick
        return cell

    def at(self, time_s, happening):
        self._alarms.append((time_s, happening))

    def _tick(self, duration_s):
        self.path_m.append(self.gripper_poses().tips_m)
        while self._alarms and self._alarms[0][0] <= self.clock.now_s():
            self._alarms.pop(0)[1]()
