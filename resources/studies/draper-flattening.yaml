# The flattening protocol of DRAPER (Table I): one arm, six fabrics, five crumpled starts of each, at most 20 actions,
# and success above 95% coverage. The fabrics here are simulated stand-ins, not the paper's.
# For a real table, name your cell; the cloths' `simulated` keys are then ignored.
name: DRAPER flattening
cell: sim-one-arm
policies: [diffusion, transporter, human]
goals: [flatten]
cloths:
  - {name: A, simulated: {towel_m: [0.3, 0.3], stiffness: 0.5, friction: 1.5}}
  - {name: B, simulated: {towel_m: [0.3, 0.3], stiffness: 0.7}}
  - {name: C, simulated: {towel_m: [0.25, 0.25], stiffness: 1.5}}
  - {name: D, simulated: {towel_m: [0.32, 0.22]}}
  - {name: E, simulated: {towel_m: [0.28, 0.2], thickness_m: 0.002}}
  - {name: F, simulated: {towel_m: [0.22, 0.22], stiffness: 2, thickness_m: 0.004}}
repeats: 5
rules:
  flatten_actions: 20
  coverage: 0.95
  # The paper moves each pick into the cloth and turns the gripper to its edge. The distance is our choice.
  grasp_inset_m: 0.005
  grasp_yaw: across-edge
