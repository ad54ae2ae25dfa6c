# Two opposite edges to the middle line.
cloth: towel
steps:
  - - {pick: [0, 0], place: [0.48, 0]}
    - {pick: [0, 1], place: [0.48, 1]}
  - - {pick: [1, 0], place: [0.52, 0]}
    - {pick: [1, 1], place: [0.52, 1]}
