cloth: towel
steps:
- - pick: [0.0, 0.0]
    place: [0.0, 1.0]
  - pick: [1.0, 0.0]
    place: [1.0, 1.0]
- - pick: [0.0, 0.5]
    place: [1.0, 0.5]
  - pick: [0.0, 1.0]
    place: [1.0, 1.0]
