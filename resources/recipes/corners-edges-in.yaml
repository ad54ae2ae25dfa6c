# Two neighbouring corners to the middle, then the two sides inwards, as for a paper plane.
cloth: towel
steps:
  - {pick: [0, 0], place: [0.47, 0.47]}
  - {pick: [1, 0], place: [0.53, 0.47]}
  - {pick: [0, 0.47], place: [0.42, 0.62]}
  - {pick: [1, 0.47], place: [0.58, 0.62]}
