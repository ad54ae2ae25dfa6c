import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import qasync
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from app.controllers.options import Options
from app.views.console.launch import application
from app.views.console.window import Console
from tests.views.console.desk import Desk, until


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs a coroutine test on Qt's event loop, as the console itself runs."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    pyfuncitem.funcargs["loop"].run_until_complete(pyfuncitem.obj(**arguments))
    return True


@pytest.fixture(scope="session")
def qt_loop(qapp):
    """One for all tests: a closed loop keeps its timers, and crashes Qt if a worker thread collects it."""
    with qasync.QEventLoop(application()) as loop:
        yield loop


@pytest.fixture
def loop(qt_loop, qtbot):
    """Fails a test that leaves a window, a task or a thread behind, or an error that nobody saw."""
    threads, unseen = set(threading.enumerate()), []
    asyncio.set_event_loop(qt_loop)
    qt_loop.set_exception_handler(lambda _, context: unseen.append(context))
    with ThreadPoolExecutor() as workers:
        qt_loop.set_default_executor(workers)
        yield qt_loop
    asyncio.set_event_loop(None)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not unseen
    assert not asyncio.all_tasks(qt_loop)
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible() or type(widget) is Console]
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def open_desk(loop):
    """Opens consoles at a laptop's size, and fails a test whose closed console keeps a timer running."""
    desks = []

    async def open_one(**options):
        console = Console(Options(**{"policy": "human", "paced": False, **options}))
        console.resize(1366, 768)
        if not desks:  # A later console finds the layout as the first left it.
            console.docks.arrange()
        desks.append(desk := Desk(console))
        await until(console.isActiveWindow)
        await desk.settle()
        return desk

    yield open_one
    running = []
    for desk in desks:
        loop.run_until_complete(desk.close())
        running += [each for each in desk.console.findChildren(QTimer) if each.isActive() and not each.isSingleShot()]
        desk.console.deleteLater()
    assert not running
