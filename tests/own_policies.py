"""Policy files as a lab might write them."""

from pathlib import Path

import app.resources

EXAMPLE = Path(app.resources.__file__).parent / "policies/overhang.py"
NUDGE = "return Proposal((seen.move(seen.outline_m[0], seen.outline_m.mean(axis=0)),))"


def policy_file(folder, body, name="theirs.py", patience_s=30):
    """`body` is that of `propose(self, seen, goal)`, on one line."""
    path = folder / name
    path.write_text(
        "import os, time\nfrom dataclasses import replace\nimport numpy as np\n"
        "from app import HeatLayer, Policy, Proposal\n\n"
        f"class Theirs(Policy):\n    patience_s = {patience_s}\n    done = 0\n\n"
        "    def executed(self, moves):\n        self.done += 1\n\n"
        f"    def propose(self, seen, goal):\n        {body}\n"
    )
    return path
