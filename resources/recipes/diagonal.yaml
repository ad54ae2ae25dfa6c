# One corner onto the opposite one.
cloth: towel
steps:
  - {pick: [0, 0], place: [1, 1]}
