#!/usr/bin/env bash
# Makes .venv with Foldstation and the named extras, and installs the system libraries that Qt needs.
# Usage: packaging/setup.sh [EXTRA,... [COMMAND...]]. What is in place already is left alone.
# COMMAND runs once .venv is there, while the simulator is compiled on another core.
set -euo pipefail
cd "$(dirname "$0")/.."
extras=${1:-}
beside=("${@:2}")
# The vendors' SDKs lag behind the newest Python, so the version that is known to have them comes first.
python=${PYTHON:-$(command -v "python$(<.python-version)" || echo python3)}
is_recent() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null; }
! is_recent .venv/bin/python || python=.venv/bin/python
is_recent "$python" || { echo "Foldstation needs Python 3.14 or newer. Name one with PYTHON=/path/to/python." >&2; exit 2; }

if command -v apt-get >/dev/null; then
  libraries=(
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libusb-1.0-0 libxcb-cursor0
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxkbcommon-x11-0 libxkbcommon0
    libwayland-cursor0 libwayland-egl1
  )
  [[ $extras != *bundle* ]] || libraries+=(binutils)
  # The system's own Pythons come in parts, which are named after their version.
  read -r prefix version < <("$python" -c 'import sys; print(sys.base_prefix, "%d.%d" % sys.version_info[:2])')
  if [ "$prefix" = /usr ]; then
    "$python" -c 'import ensurepip' 2>/dev/null || libraries+=("python$version-venv")
    [[ $extras != *bundle* ]] || libraries+=("libpython$version-dev")
  fi
  # Newer releases provide some of these under other names, so ask for what is provided too.
  present=$(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' | sed -n 's/^installed //p' | tr ', ' '\n\n')
  missing=()
  for library in "${libraries[@]}"; do
    grep -qxF "$library" <<<"$present" || missing+=("$library")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    echo "Installing system packages: ${missing[*]}" >&2
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  fi
fi

stamp=".venv/installed-$extras"
if [ "$python" != .venv/bin/python ] || ! cmp -s pyproject.toml "$stamp"; then
  echo "Setting up .venv, which takes a few minutes the first time." >&2
  if [ "$python" != .venv/bin/python ]; then
    [ ! -e .venv ] || echo "Its Python is too old or gone. Install your extras and plug-ins again afterwards." >&2
    "$python" -m venv --clear .venv
  fi
  .venv/bin/python -c 'import pip' 2>/dev/null || .venv/bin/python -m ensurepip --default-pip >&2
  .venv/bin/python -m pip install --quiet --editable ".${extras:+[$extras]}" >&2
  { .venv/bin/python -m app.controllers.warmup && cp pyproject.toml "$stamp"; } &
  compiling=$!
fi
status=0
"${beside[@]:-true}" || status=$?
[ -z "${compiling:-}" ] || wait "$compiling"
exit "$status"
