# Each sleeve in with its side, over a line beside the neck; then the hem up to the neck.
cloth: tshirt
steps:
  - - pick: sleeve_left_top
      across: &left [{neck_left: 2, shoulder_left: 1}, {waist_left: 4, waist_right: 1}]
    - {pick: waist_left, across: *left}
  - - pick: sleeve_right_top
      across: &right [{neck_right: 2, shoulder_right: 1}, {waist_right: 4, waist_left: 1}]
    - {pick: waist_right, across: *right}
  - - {pick: {waist_left: 3.5, waist_right: 1}, place: neck_left}
    - {pick: {waist_right: 3.5, waist_left: 1}, place: neck_right}
