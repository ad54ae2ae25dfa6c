arms:
  ur5:
    table_from_base:
      position_m: [-0.522142, -0.128878, -0.013687]
      rotation_deg: [0.3096, -0.3891, 9.0221]
    floor_points_m:
    - [-0.06959, -0.17933, 5.0e-05]
    - [0.12992, -0.1653, 1.0e-05]
    - [0.11448, 0.05416, 4.0e-05]
    - [-0.08502, 0.04013, 8.0e-05]
    home:
      joints_deg: [109.5, -96.1, 98.9, -92.8, -90.0, -70.5]
    reach_m: [0.25, 0.82]
    press_m: 0.0
    arm:
      driver: ur
      address: null
      model: ur5
      tip_m: [0.0, 0.0, 0.16]
      payload_kg: 1.0
    gripper: {driver: robotiq, model: 2f-85}
workspace:
  low_m: [-0.32, -0.57, 0.0]
  high_m: [0.23, 0.15, 0.4]
grasp_yaw: along-move
grasp_inset_m: 0.005
camera: {driver: realsense, serial: null}
empty_table: lab.calibration/table-1
table_from_camera:
  position_m: [0.031449, -0.047089, 0.895022]
  rotation_deg: [-176.9865, 2.0069, 0.1056]
marker:
  id: 0
  dictionary: 5x5_100
  size_m: 0.0554
  corners_m:
  - [-0.01865, 0.12282, 0.0]
  - [0.03652, 0.12663, 0.0]
  - [0.04058, 0.07131, 0.0]
  - [-0.01438, 0.06726, 0.0]
