#!/usr/bin/env bash
# The checks that run no code. packaging/test.sh installs their tools.
set -euo pipefail
cd "$(dirname "$0")/.."
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/lint-imports --no-logo
