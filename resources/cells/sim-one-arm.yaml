# One arm beside a 30 cm towel.
speed_m_s: 0.25
workspace:
  low_m: [-0.45, -0.4, 0]
  high_m: [0.45, 0.4, 0.4]
arms:
  left:
    table_from_base: {position_m: [-0.56, 0, 0]}
    reach_m: [0.15, 0.85]
    home: {tip_m: [-0.36, 0, 0.22]}
simulated:
  towel_m: [0.3, 0.3]
  camera_height_m: 0.7
  resolution_px: [640, 480]
