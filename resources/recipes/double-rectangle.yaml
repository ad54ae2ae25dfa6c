# In half, and in half again the other way.
cloth: towel
steps:
  - - {pick: [0, 0], place: [0, 1]}
    - {pick: [1, 0], place: [1, 1]}
  - - {pick: [0, 0.5], place: [1, 0.5]}
    - {pick: [0, 1], place: [1, 1]}
