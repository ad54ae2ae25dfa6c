# Each sleeve in with its side, over a line beside the neck; then the hem up to the neck.
cloth: longsleeve
steps:
  - - pick: {sleeve_left_top: 2, sleeve_left_bottom: 1}
      across: &left [{neck_left: 4, armpit_left: 1}, {waist_left: 4, waist_right: 1}]
    - {pick: waist_left, across: *left}
  - - pick: {sleeve_right_top: 2, sleeve_right_bottom: 1}
      across: &right [{neck_right: 4, armpit_right: 1}, {waist_right: 4, waist_left: 1}]
    - {pick: waist_right, across: *right}
  - - {pick: {waist_left: 3.5, waist_right: 1}, place: neck_left}
    - {pick: {waist_right: 3.5, waist_left: 1}, place: neck_right}
