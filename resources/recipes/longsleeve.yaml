# Each sleeve in over its side seam, so that it lies down along the body; then the shoulders down to the hem.
# Lifting the hem instead would let the sleeves slide out.
cloth: longsleeve
steps:
  - {pick: {sleeve_left_top: 1, sleeve_left_bottom: 1}, across: [shoulder_left, waist_left]}
  - {pick: {sleeve_right_top: 1, sleeve_right_bottom: 1}, across: [shoulder_right, waist_right]}
  - - {pick: {shoulder_left: 3, neck_left: 1}, place: {waist_left: 12, waist_right: 1}}
    - {pick: {shoulder_right: 3, neck_right: 1}, place: {waist_right: 12, waist_left: 1}}
