description: Sugar beet (Beta vulgaris), a rosette of glossy ovate leaves on long petioles
id: 1
role: crop
cotyledon: {width: 0.28, petiole: 0.13, stalk: 0.12, widest: 0.56, tip: 0.55, veins: 0, midrib: 0.15, pucker: 0.05, ruffle: 0.05, margin: 2.8, blush: 0.8}
cotyledon_length: 0.033
shapes:
  - {width: 0.36, petiole: 0.17, stalk: 0.075, wings: 0.3, widest: 0.54, tip: 0.62, veins: 5, midrib: 0.4, pucker: 0.65, ruffle: 0.9, margin: 0.95, blush: 0.35, pixels: 256}
  - {from_leaf: 3, width: 0.42, petiole: 0.19, stalk: 0.075, wings: 0.28, widest: 0.45, tip: 0.55, veins: 6, midrib: 0.55, pucker: 0.8, ruffle: 1.0, margin: 0.95, blush: 0.35, pixels: 256}
  - {from_leaf: 7, width: 0.42, petiole: 0.38, stalk: 0.04, wings: 0.2, widest: 0.34, tip: 0.6, veins: 7, midrib: 0.8, pucker: 1.2, ruffle: 1.2, margin: 1, pixels: 384}
lengths: {1: 0.105, 2: 0.105, 3: 0.125, 6: 0.18, 10: 0.3, 15: 0.44, 26: 0.46}
max_leaves: 26
growth: 3.5
pairs: 2
pitch_young: 66
pitch_old: 38
arch: 48
fold: 24
twist: 28
disorder: 1.2
crown: 0.008
internode: 0.0005
chlorophyll: 30
anthocyanin: 0.15
wax: 0.005
gloss: 0.65
