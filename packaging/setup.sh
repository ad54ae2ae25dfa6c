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

if command -v apt-get >/dev/null; then
  libraries=(
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libusb-1.0-0 libxcb-cursor0
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxkbcommon-x11-0 libxkbcommon0
    libwayland-cursor0 libwayland-egl1
  )
  "$python" -c 'import ensurepip' 2>/dev/null || libraries+=(python3-venv)
  [[ $extras != *bundle* ]] || libraries+=(binutils libpython3-dev)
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
if ! cmp -s pyproject.toml "$stamp"; then
  recent='import sys; sys.exit(sys.version_info < (3, 14))'
  "$python" -c "$recent" ||
    { echo "Foldstation needs Python 3.14 or newer. Name one with PYTHON=python3.14." >&2; exit 2; }
  echo "Setting up .venv, which takes a few minutes the first time." >&2
  .venv/bin/python -c "import pip; $recent" 2>/dev/null || "$python" -m venv --clear .venv
  .venv/bin/pip install --quiet --editable ".${extras:+[$extras]}" >&2
  { .venv/bin/python -m app.controllers.warmup && cp pyproject.toml "$stamp"; } &
  compiling=$!
fi
status=0
"${beside[@]:-true}" || status=$?
[ -z "${compiling:-}" ] || wait "$compiling"
exit "$status"
