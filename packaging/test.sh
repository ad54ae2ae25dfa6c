#!/usr/bin/env bash
# Sets up what is missing, and runs every check. With arguments, pytest gets those instead of its own.
set -euo pipefail
cd "$(dirname "$0")/.."
packaging/setup.sh test
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/lint-imports --no-logo
export OMP_NUM_THREADS=1
if [ $# -gt 0 ]; then
  exec .venv/bin/pytest "$@"
fi
.venv/bin/pytest -q -rs --durations=10 -m "not sdk" -n auto --dist loadfile
.venv/bin/pytest -q -rs -m sdk # alone: the vendors' clients keep real time, and need the other core
