# Each corner to the middle.
cloth: towel
steps:
  - {pick: [0, 0], place: [0.47, 0.47]}
  - {pick: [1, 0], place: [0.53, 0.47]}
  - {pick: [1, 1], place: [0.53, 0.53]}
  - {pick: [0, 1], place: [0.47, 0.53]}
