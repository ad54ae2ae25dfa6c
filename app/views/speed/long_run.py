"""Memory over many recorded actions of the folding loop: python -m app.views.speed.long_run ACTIONS SEED"""

import asyncio
import sys
import time

import psutil

from app import load_policy
from app.controllers.folding import Folding
from app.controllers.options import Options
from app.hardware.locks import give_way_to_armed_cells
from app.views.cli.output import say
from app.views.speed.timing import Timing

_MOST_TRIES_PER_ACTION = 5
_TOWELS_PER_TWIN = 20
"""The twin takes most of an action's time, so only some towels have one."""


async def _fold_towels(actions: int, seed: int) -> None:
    """Reports each half of the run, with the most memory that the process held after any of its actions."""
    folding, towels, tries = Folding(Options(goal="diagonal", seed=seed, paced=False)), 0, 0
    folding.open()
    try:
        for last in (actions // 2, actions):
            first, began_s, began_cpu_s, most = len(folding.state.steps), time.perf_counter(), time.process_time(), 0
            while (done := len(folding.state.steps)) < max(last, first + 1):
                if not folding.state.can_confirm:
                    await _next_towel(folding, towels := towels + 1)
                folding.confirm(folding.state.offer)
                await folding.idle()
                if (tries := tries + 1) > _MOST_TRIES_PER_ACTION * (done + 1):
                    say(folding.state.error or "The loop makes no actions.")
                    sys.exit(2)
                most = max(most, psutil.Process().memory_info().rss)
            spent_s = time.perf_counter() - began_s, time.process_time() - began_cpu_s
            ms, cpu_ms = (1000 * each / (done - first) for each in spent_s)
            Timing("python", "an action of a long run", f"{first + 1} to {done}", ms, cpu_ms, most / 1e6).send()
    finally:
        await folding.close()


async def _next_towel(folding: Folding, number: int) -> None:
    folding.new_towel()
    if number % _TOWELS_PER_TWIN in (0, 1):
        folding.choose_policy(load_policy(twin=number % _TOWELS_PER_TWIN == 0))
    await folding.idle()


if __name__ == "__main__":
    give_way_to_armed_cells()
    asyncio.run(_fold_towels(*map(int, sys.argv[1:])))
