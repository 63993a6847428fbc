description: Carrot (Daucus carota), two narrow seed leaves, then finely cut fronds on upright stalks
id: 19
names: [carrots]
role: crop
row_spacing: 0.4
spacing: 0.028
stages: {9: -1, 10: 0.3, 19: 9, 39: 10, 49: 14}
cotyledon: {width: 0.14, petiole: 0.15, stalk: 0.05, widest: 0.55, tip: 0.8, veins: 0, midrib: 0.1, pucker: 0, pixels: 112}
cotyledon_length: 0.021
cotyledons_until: 5
shapes:
  - {width: 0.85, petiole: 0.12, stalk: 0.06, widest: 0.3, tip: 0.5, lobes: 1, lobe_width: 0.19, lobe_angle: 34, end_lobe: 0.85, forks: 0.55, midrib: 0.1, pucker: 0.8, leaflets: 3, leaflet_length: 0.5, leaflet_angle: 58, rachis: 0.03, pixels: 112}
  - {from_leaf: 2, width: 0.78, petiole: 0.08, stalk: 0.06, widest: 0.3, tip: 0.55, lobes: 2, lobe_width: 0.21, lobe_angle: 38, end_lobe: 0.55, forks: 0.6, midrib: 0.1, pucker: 0.6, leaflets: 3, leaflet_length: 0.43, leaflet_angle: 55, rachis: 0.05, pixels: 128}
  - {from_leaf: 4, width: 0.7, petiole: 0.06, stalk: 0.028, widest: 0.3, tip: 0.8, lobes: 2, lobe_width: 0.25, lobe_angle: 44, end_lobe: 0.48, divisions: 2, midrib: 0.1, leaflets: 5, leaflet_length: 0.33, leaflet_angle: 46, rachis: 0.2, pixels: 160}
  - {from_leaf: 6, width: 0.6, petiole: 0.06, stalk: 0.025, widest: 0.1, tip: 0.8, lobes: 4, lobe_width: 0.27, lobe_angle: 48, end_lobe: 0.28, divisions: 2, midrib: 0.1, leaflets: 7, leaflet_length: 0.24, leaflet_angle: 52, rachis: 0.36, pixels: 192}
lengths: {1: 0.028, 2: 0.036, 4: 0.085, 9: 0.32}
max_leaves: 14
growth: 1.0
pairs: 0
pitch_young: 78
pitch_old: 62
arch: 30
fold: 32
twist: 22
disorder: 1.5
crown: 0.006
internode: 0.0004
chlorophyll: 33
anthocyanin: 0.2
wax: 0.005
gloss: 0.25
