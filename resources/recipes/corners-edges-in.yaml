# Two neighbouring corners to the middle, then their creases to the middle line, as for a paper plane.
cloth: towel
steps:
  - {pick: [0, 0], place: [0.47, 0.47]}
  - {pick: [1, 0], place: [0.53, 0.47]}
  - {pick: [0, 0.47], place: [0.42, 0.66]}
  - {pick: [1, 0.47], place: [0.58, 0.66]}
