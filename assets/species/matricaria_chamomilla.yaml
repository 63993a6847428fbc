description: Scented mayweed, a flat rosette of open leaves cut into forked straps
id: 10
names: [mayweed, chamomile]
cotyledon: {width: 0.55, petiole: 0.1, stalk: 0.15, veins: 0, midrib: 0, pixels: 48}
cotyledon_length: 0.004
shapes:
  - {width: 0.46, petiole: 0.4, stalk: 0.075, widest: 0.5, tip: 0.35, lobes: 2, lobe_width: 0.28, lobe_angle: 55, end_lobe: 0.42, midrib: 0.1, pixels: 96}
  - {from_leaf: 2, width: 0.52, petiole: 0.34, stalk: 0.05, widest: 0.6, tip: 0.3, lobes: 3, lobe_width: 0.16, lobe_angle: 52, end_lobe: 0.36, forks: 0.25, midrib: 0.1, pixels: 192}
  - {from_leaf: 4, width: 0.54, petiole: 0.26, stalk: 0.038, widest: 0.7, tip: 0.3, lobes: 4, lobe_width: 0.13, lobe_angle: 58, end_lobe: 0.26, forks: 0.6, midrib: 0.1, pixels: 224}
  - {from_leaf: 8, width: 0.48, petiole: 0.2, stalk: 0.03, widest: 0.7, tip: 0.3, lobes: 6, lobe_width: 0.11, lobe_angle: 62, end_lobe: 0.2, forks: 0.9, midrib: 0.15, pixels: 256}
flower: {from_leaf: 26, size: 0.02, petals: 14, disc: 0.35}
lengths: {1: 0.022, 5: 0.045, 12: 0.065, 28: 0.07}
max_leaves: 30
growth: 1.5
pitch_young: 40
pitch_old: 12
arch: 18
fold: 8
twist: 12
sway: 0.12
crown: 0.003
shoots: 4
shoots_from: 14
shoot_internode: 0.004
shoot_leaf: 1.0
chlorophyll: 33
wax: 0.003
gloss: 0.25
