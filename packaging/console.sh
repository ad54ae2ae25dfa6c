#!/usr/bin/env bash
# Sets up what is missing, and opens the console. Arguments go to `foldstation`.
set -euo pipefail
root="$(dirname "$0")/.."
"$root/packaging/setup.sh"
exec "$root/.venv/bin/foldstation" "$@"
