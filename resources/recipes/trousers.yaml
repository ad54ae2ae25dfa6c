# Leg onto leg, held a little above the hem so that the knee sags less; then the waistband down to the hems.
cloth: trousers
steps:
  - - {pick: waist_left, place: waist_right}
    - {pick: {pipe_left_outer: 14, waist_left: 1}, place: {pipe_right_outer: 14, waist_right: 1}}
  - {pick: {waist_left: 1, waist_right: 3}, place: {pipe_right_outer: 1, pipe_right_inner: 1}}
