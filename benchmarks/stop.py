"""Times Stop motion, from the operator's command until it reaches the later of two test controllers on loopback.

    python -m benchmarks.stop [--stops 30]

It needs the test extra, and a checkout: the controllers are those of the tests.
"""

import argparse
import asyncio
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

import numpy as np

from app.controllers.loop.loop import Loop
from app.controllers.options import Options
from app.hardware.gate import MotionStopped
from app.models.motion.waypoints import SLOW_M_S, PlanBuilder
from tests.rigs.bench import Bench
from tests.rigs.benches import allow_for_a_slow_machine, two_frankas, two_urs

TARGET_MS = 20


async def stop_once(loop: Loop, bench: Bench, under_way_s: float, flowing: bool, up: int) -> float:
    cell, gate = loop.cell, loop.gate
    route = PlanBuilder(cell.layout, cell.gripper_poses(), flowing)
    route.go([0, 1], route.end.tips_m + np.array([0, 0, 0.05 * up]), most_m_s=SLOW_M_S)
    gate.arm()
    running = asyncio.ensure_future(gate.run(gate.permit(route.plan())))
    while not (running.done() or all(rig.status()["moving"] for rig in bench.rigs)):
        await asyncio.sleep(0.01)
    await asyncio.sleep(under_way_s)
    asked_s = time.monotonic()
    loop.stop()
    try:
        await running
    except MotionStopped:
        await loop.release_stop()
    return max(min(at_s for at_s in rig.status()["stops_s"] if at_s > asked_s) for rig in bench.rigs) - asked_s


async def latencies_ms(bench: Bench, stops: int) -> list[float]:
    loop = Loop(Options(record=False))
    await loop.use_cell(bench.cell_with_towel())
    try:
        waits_s = np.random.default_rng(0).uniform(0.02, 0.06, stops)
        kinds = cycle(product((True, False), (1, -1)))  # along a trajectory and along a line, up and down
        return [1000 * await stop_once(loop, bench, wait_s, *next(kinds)) for wait_s in waits_s]
    finally:
        await loop.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=30)
    stops = parser.parse_args().stops
    allow_for_a_slow_machine(setattr)
    for two_arms in (two_urs, two_frankas):
        with tempfile.TemporaryDirectory() as folder, two_arms(Path(folder)) as bench:
            times_ms = np.array(asyncio.run(latencies_ms(bench, stops)))
        print(
            f"{two_arms.__name__}: median {np.median(times_ms):.1f} ms, worst {times_ms.max():.1f} ms, "
            f"{np.count_nonzero(times_ms <= TARGET_MS)} of {stops} within {TARGET_MS} ms"
        )


if __name__ == "__main__":
    main()
