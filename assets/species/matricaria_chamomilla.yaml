description: Scented mayweed, a rosette of leaves divided into threads
id: 10
cotyledon: {width: 0.55, petiole: 0.1, stalk: 0.15, veins: 0, midrib: 0, pixels: 48}
cotyledon_length: 0.004
shapes:
  - {width: 0.5, petiole: 0.35, stalk: 0.075, widest: 0.5, threads: 2, midrib: 0.1, pixels: 80}
  - {from_leaf: 5, width: 0.42, petiole: 0.22, stalk: 0.034, widest: 0.6, threads: 7, midrib: 0.15, pixels: 160}
lengths: {1: 0.012, 5: 0.024, 12: 0.05, 28: 0.065}
max_leaves: 30
pitch_young: 55
pitch_old: 15
crown: 0.003
shoots: 4
shoots_from: 14
shoot_internode: 0.004
shoot_leaf: 1.0
chlorophyll: 35
wax: 0.003
gloss: 0.25
