#!/usr/bin/env bash
# Sets up what is missing, and runs every check. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
packaging/setup.sh test
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/lint-imports --no-logo
OMP_NUM_THREADS=1 .venv/bin/pytest "$@" # the other core serves test controllers and drivers
