# The protocol of SSFold (Table III): one arm, four folds, each from a heap, on three towels, six trials of each.
# The towels here are simulated stand-ins, not the paper's. PickToPlace, its rival there, is not built in.
# For a real table, name your cell; success then comes from blind rating.
name: SSFold
cell: sim-one-arm
policies: [two-stream, transporter, human]
goals:
  - {goal: diagonal, name: single fold, start: crumpled}
  - {goal: opposite-corners-in, name: double inward fold, start: crumpled}
  - {goal: double-triangle, name: double triangle fold, start: crumpled}
  - {goal: all-corners-in, name: four corners inward fold, start: crumpled}
cloths:
  - {name: simple, simulated: {towel_m: [0.3, 0.3], thickness_m: 0.004}}
  - {name: medium, simulated: {towel_m: [0.3, 0.3], stiffness: 0.7}}
  - {name: hard, simulated: {towel_m: [0.3, 0.3], stiffness: 0.5, friction: 1.5, thickness_m: 0.002}}
repeats: 6
rules:
  grasp_yaw: along-move
