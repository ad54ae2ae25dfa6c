# A diagonal fold, then one tip of the triangle to just short of the other: the doubled crease takes up cloth.
cloth: towel
steps:
  - {pick: [0, 0], place: [1, 1]}
  - {pick: [1, 0], place: [0.07, 0.93]}
