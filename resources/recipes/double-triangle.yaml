# A diagonal fold, then one tip of the triangle onto the other.
cloth: towel
steps:
  - {pick: [0, 0], place: [1, 1]}
  - {pick: [1, 0], place: [0, 1]}
