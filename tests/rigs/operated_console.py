"""python -m tests.rigs.operated_console CELL SESSION: the console, with an operator who arms it and folds.

Once that is under way and a dialog is open, it prints the ids of its drivers' processes. The line "escape" on its
input then presses Esc, and any line closes the window. It prints what its banners showed last.
"""

import asyncio
import sys
from pathlib import Path

import qasync

from app.controllers.options import Options
from app.hardware.building import build_cell
from app.views.console.launch import application
from app.views.console.window import Console
from tests.mirror_policy import MirrorPolicy
from tests.rigs.bench import half_fold
from tests.rigs.benches import allow_for_a_slow_machine
from tests.views.console.desk import Desk, until


async def operate(cell, out):
    console = Console(Options(cell=cell, goal=half_fold(), fixed_goal=True, policy=MirrorPolicy(), out=out))
    desk = Desk(console)
    await until(console.isActiveWindow)
    await desk.settle()
    console.folding.arm()
    await desk.settle()
    while desk.state.recovery:
        assert desk.state.can_confirm, desk.state.error
        await desk.press("Return")
    desk.hit("Return")
    await desk.dialog("F1")
    devices = [cell.camera, *(device for each in cell.manipulators for device in (each.arm, each.gripper))]
    print(*(device.process.pid for device in devices), flush=True)
    if await asyncio.to_thread(sys.stdin.readline) == "escape\n":
        desk.hit("Esc")
        await desk.settle()
    await desk.close()
    print(console.banners.stopped.title)


if __name__ == "__main__":
    allow_for_a_slow_machine(setattr)
    with qasync.QEventLoop(application()) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(operate(build_cell(sys.argv[1]), Path(sys.argv[2])))
