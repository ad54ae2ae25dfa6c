"""The set-up's questions, put at a terminal."""

import asyncio
import os
import shutil
import sys
import termios
import textwrap
from collections.abc import Mapping

import numpy as np

from app.controllers.calibration.prompts import Abandoned, Answer, Choice, Entry, Question, SetupStep
from app.models.arrays import Pixels
from app.views.cli.output import say

_LONGEST_LINE = 4096


class Terminal:
    async def ask(self, question: Question) -> Answer:
        _show(question)
        values = {entry.label: await _fill(entry) for entry in question.entries}
        pixel = await _point() if question.picture else None
        return Answer(await _choose(question), values, pixel)


def _show(question: Question) -> None:
    say(f"\n[{list(SetupStep).index(question.step) + 1}/{len(SetupStep)}] {question.step}")
    problem = [f"Problem: {question.problem}"] if question.problem else []
    for paragraph in (*problem, *question.text.split("\n\n"), *question.notes):
        say(
            textwrap.fill(paragraph, shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
        )
    if question.document:
        say(f"Open {question.document}")


async def _fill(entry: Entry) -> str:
    if not entry.options:
        return await _read(f"{entry.label} [{entry.default}]: ") or entry.default
    say(entry.label)
    keyed = {str(number): option for number, option in enumerate(entry.options, start=1)}
    for key, option in keyed.items():
        say(f"  {key}  {option}")
    usual = {"": entry.default} if entry.default else {}
    return await _pick(
        f"{entry.label} [{entry.default}]: ", keyed | {each.lower(): each for each in entry.options} | usual
    )


async def _point() -> Pixels | None:
    while line := await _read("Its pixel, as x y: "):
        try:
            x, y = map(float, line.replace(",", " ").split())
            return np.array([x, y])
        except ValueError:
            say("Give two numbers, counted from the picture's top left.")
    return None


async def _choose(question: Question) -> Choice:
    """Consent is a word typed in full, and after the question was put."""
    keyed: dict[str, Choice | None] = {}
    for number, choice in enumerate(question.choices, start=1):
        keyed[choice.label.split()[0].lower() if choice.consent else str(number)] = choice
    keyed["q"] = None
    say("   ".join(f"[{key}] {choice.label if choice else 'Quit'}" for key, choice in keyed.items()))
    first = question.choices[0]
    if first.consent:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        chosen = await _pick("Choice (Ctrl-C stops all motion): ", keyed)
    else:
        chosen = await _pick("Choice [1]: ", keyed | {"": first})
    if chosen is None:
        raise Abandoned
    return chosen


async def _pick[Chosen](prompt: str, keyed: Mapping[str, Chosen]) -> Chosen:
    while (line := (await _read(prompt)).lower()) not in keyed:
        say(f"Type one of: {', '.join(filter(None, keyed))}.")
    return keyed[line]


async def _read(prompt: str) -> str:
    """On the event loop, since a thread that waited for a line would outlive Ctrl-C."""
    print(prompt, end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    if not (line := os.read(sys.stdin.fileno(), _LONGEST_LINE)):
        raise Abandoned
    text = os.fsdecode(line).strip()
    return text.strip("'") if text.startswith("'") else text  # a file dragged into a terminal arrives in quotes
