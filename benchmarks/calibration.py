"""How near hand-eye calibration comes to a known pose, from rendered pictures: python -m benchmarks.calibration"""

import numpy as np
from numpy.linalg import inv

from app.hardware.calibration.board import Board
from app.hardware.calibration.hand_eye import board_on_wrist, camera_on_wrist
from tests.board_views import TABLE_FROM_BASE, TABLE_FROM_CAMERA, TIP_FROM_CAMERA, fixed_views, wrist_views
from tests.studio import errors

SEEDS = range(20)


def main() -> None:
    base_from_camera = inv(TABLE_FROM_BASE) @ TABLE_FROM_CAMERA
    misses = {
        "Wrist": [errors(camera_on_wrist(Board(), wrist_views(seed)).pose, TIP_FROM_CAMERA) for seed in SEEDS],
        "Fixed": [errors(inv(board_on_wrist(Board(), fixed_views(seed)).pose), base_from_camera) for seed in SEEDS],
    }
    print("| Camera | Median error | Worst error |\n|---|---|---|")
    for camera, found in misses.items():
        cells = (f"{mm:.2f} mm, {degrees:.3f}°" for mm, degrees in (np.median(found, axis=0), np.max(found, axis=0)))
        print(f"| {camera} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
