#!/usr/bin/env bash
# Puts Foldstation into this user's application menu.
# Usage: packaging/desktop.sh [PROGRAM]. PROGRAM is a wheel's or a bundle's `foldstation`; else that of this checkout.
set -euo pipefail
root="$(dirname "$0")/.."
[ $# -gt 0 ] || "$root/packaging/setup.sh"
wanted=${1:-$root/.venv/bin/foldstation}
program=$(command -v -- "$wanted") && [ -x "$program" ] || { echo "$wanted is not a program." >&2; exit 2; }
# An entry's command is unescaped twice: as a string, and as a quoted argument.
quoted=$(realpath --no-symlinks -- "$program" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')

data=${XDG_DATA_HOME:-$HOME/.local/share}
install -D -m 644 "$root/resources/icons/foldstation.svg" "$data/icons/hicolor/scalable/apps/foldstation.svg"
mkdir -p "$data/applications"
{
  grep -v '^Exec=' "$root/packaging/foldstation.desktop"
  printf 'Exec="%s"\n' "$quoted"
} >"$data/applications/foldstation.desktop"
echo "Foldstation is in the application menu: $data/applications/foldstation.desktop"
