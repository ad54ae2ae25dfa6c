# The folding protocol of DRAPER (Table II): one arm, three folds, two soft fabrics, five trials of each, and two
# actions more than a fold has steps. The fabrics here are simulated stand-ins, not the paper's.
# For a real table, name your cell; success then comes from blind rating.
name: DRAPER folding
cell: sim-one-arm
policies: [flow, flow-paper, human]
goals:
  - all-corners-in
  - corners-edges-in
  - {goal: double-triangle, name: diagonal cross}
cloths:
  - {name: A, simulated: {towel_m: [0.3, 0.3], stiffness: 0.5, friction: 1.5}}
  - {name: B, simulated: {towel_m: [0.3, 0.3], stiffness: 0.7}}
repeats: 5
rules:
  spare_actions: 2
  # The paper moves each pick into the cloth and turns the gripper to its edge. The distance is our choice.
  grasp_inset_m: 0.005
  grasp_yaw: across-edge
