description: A robot's or a tractor's camera that looks along the rows to the horizon
base: default
camera:
  height: [0.7, 2]
  fov: [55, 85]
  x: {normal: [0, 0.15]}
  heading: {normal: [0, 6]}
  tilt: [58, 80]
  roll: {normal: [0, 1.5]}
  distortion: [-0.08, 0]
crop:
  stage: {choice: [[12, 16], [16, 19], [19, 35]], weights: [4, 4, 1]}
  twin_rows: 0
weeds:
  per_m2: {log_uniform: [1, 40]}
  cover: [0.01, 0.12]
field:
  vigour_zones: {choice: [0, [0.2, 0.8]]}
  weed_patches: [0, 0.8]
  tramlines: {choice: [0, [12, 24]], weights: [3, 1]}
soil:
  mulch: 0
  tracks: [0, 0.3]
terrain:
  ridges: {choice: [0, [0.03, 0.16]], weights: [2, 1]}
  slope: {choice: [0, [0, 4]]}
  uphill: [0, 360]
sky:
  visibility: {log_uniform: [2500, 40000]}
  trees: {choice: [0, [0.4, 3]], weights: [1, 4]}
light:
  elevation: [15, 70]
  uneven: [0, 0.2]
  colour_pools: [0, 0.1]
sensor:
  exposure: [-0.3, 0.9]
  processing: {choice: [[0.6, 1], 1]}
equipment: {wheel: 0, tines: 0, curtain: 0, frame: 0, hose: 0, shoes: 0, shade: 0, drip_lines: 0, stakes: 0}
