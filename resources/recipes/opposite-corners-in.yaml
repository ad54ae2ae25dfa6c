# Two opposite corners to the middle.
cloth: towel
steps:
  - {pick: [0, 0], place: [0.48, 0.48]}
  - {pick: [1, 1], place: [0.52, 0.52]}
