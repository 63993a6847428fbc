description: The beet of Carbone et al., seven like leaves about 50 degrees apart
id: 2
role: crop
shapes:
  - {width: 0.42, petiole: 0.3, stalk: 0.03, widest: 0.36, veins: 7, midrib: 0.8, pucker: 1.0, ruffle: 1.0, pixels: 256}
lengths: {1: 0.1}
max_leaves: 7
growth: 0.01
pairs: 0
divergence: 50
pitch_young: 30
pitch_old: 30
arch: 20
fold: 5
twist: 5
sway: 0
length_spread: 0.19
loss: 0.05
crown: 0.02
chlorophyll: 30
gloss: 0.2
