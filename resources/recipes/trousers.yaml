# Leg onto leg; then the waistband down to the hems.
cloth: trousers
steps:
  - - {pick: waist_left, place: waist_right}
    - {pick: pipe_left_outer, place: pipe_right_outer}
  - - pick: waist_right
      across: &half
        - {waist_right: 1, pipe_right_outer: 1}
        - {waist_left: 1, waist_right: 1, pipe_right_inner: 1, pipe_right_outer: 1}
    - {pick: {waist_left: 1, waist_right: 1}, across: *half}
