#!/usr/bin/env bash
# Sets up what is missing, and runs every check. With arguments, only pytest runs, and it gets those.
set -euo pipefail
cd "$(dirname "$0")/.."
export OMP_NUM_THREADS=1
if [ $# -gt 0 ]; then
  packaging/setup.sh test
  exec .venv/bin/pytest "$@"
fi
packaging/setup.sh test packaging/lint.sh
.venv/bin/pytest -q -rs --durations=10 -m "not sdk" -n auto --dist loadfile
.venv/bin/pytest -q -rs -m sdk # alone: the vendors' clients keep real time, and need the other core
