"""Independent jobs on every core, of this machine or of a Ray cluster."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from app.hardware.locks import give_way_to_armed_cells
from app.models.errors import FoldstationError, missing_extra

type Workers = int | str | None
"""A number of processes on this machine, the address of a Ray cluster, or None for a process on each core."""

_THREADS = "OMP_NUM_THREADS"


def in_parallel[Job, Result](
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: Workers = None,
    *,
    reads: Iterable[Path] = (),
    writes: Path | None = None,
) -> Iterator[Result]:
    """Results in the order of the jobs, the same for any workers.

    A cluster's nodes do not see this machine's disk. A job there is given a copy of each file that it or `work` names
    by a `Path`, and of the further files and folders in `reads`. What it makes in the folder `writes` is brought back.
    """
    work = partial(_on_one_thread, work)
    if not isinstance(workers, str):
        return _on_this_machine(work, jobs, min(workers or _cores(), len(jobs)))
    try:
        from app.controllers.cluster.ray_jobs import on_cluster
    except ModuleNotFoundError as error:
        raise missing_extra("ray", "A cluster") from error
    return on_cluster(workers, work, jobs, reads, writes)


def _on_one_thread[Job, Result](work: Callable[[Job], Result], job: Job) -> Result:
    """A network's answer differs in its last digits with the number of threads, and a simulation magnifies that."""
    import cv2

    with ExitStack() as undo:
        undo.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        # For a later import of torch, and for the process of a lab's policy.
        if (earlier := os.environ.get(_THREADS)) is None:
            undo.callback(os.environ.pop, _THREADS)
        else:
            undo.callback(os.environ.update, {_THREADS: earlier})
        os.environ[_THREADS] = "1"
        return work(job)


def _cores() -> int:
    """On a shared server, only those that this process was allotted."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # the most that Windows allows a pool


def _on_this_machine[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int
) -> Iterator[Result]:
    if processes <= 1:
        yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), initializer=_join_pool)
    try:
        yield from pool.map(work, jobs)
    except BrokenExecutor as error:
        raise FoldstationError("A worker died, perhaps for lack of memory. Try again with fewer --workers.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _join_pool() -> None:
    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)  # or the workers of a killed command would wait for jobs for ever

    threading.Thread(target=end_with, args=(multiprocessing.parent_process(),), daemon=True).start()
    os.environ[_THREADS] = "1"  # before a job's libraries start threads of their own
    give_way_to_armed_cells()
