# Two neighbouring corners to the middle, then the far edge inwards by one corner after the other, as DRAPER places them.
cloth: towel
steps:
  - {pick: [0, 0], place: [0.43, 0.43]}
  - {pick: [1, 0], place: [0.57, 0.43]}
  - {pick: [0, 1], place: [0, 0.56]}
  - {pick: [1, 1], place: [1, 0.56]}
