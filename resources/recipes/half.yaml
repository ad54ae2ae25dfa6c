# One edge onto the opposite one.
cloth: towel
steps:
  - - {pick: [0, 0], place: [0, 1]}
    - {pick: [1, 0], place: [1, 1]}
