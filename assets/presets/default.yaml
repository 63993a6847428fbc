description: Any field
base: null
camera:
  model: generic
  height: [0.85, 1.2]
  x: [-0.25, 0.25]
  heading: {normal: [0, 6]}
  tilt: [0, 16]
  roll: [-3, 3]
crop:
  stage: [12.5, 16]
  stage_spread: [0.1, 0.22]
  row_spacing: [0.45, 0.5]
  spacing: [0.16, 0.22]
  gaps: [0.05, 0.25]
  size: [0.8, 1.15]
  chlorophyll: [0.8, 1.15]
  droop: [-4, 12]
  holes: [0, 0.2]
  dust: [0, 0.04]
weeds:
  per_m2: {log_uniform: [20, 110]}
  stage: [12, 15]
  old: [0, 0.04]
  size: [0.7, 1.15]
  size_spread: 0.22
  patchiness: [0.2, 0.8]
  chlorophyll: [0.85, 1.2]
  dust: [0, 0.06]
soil:
  brightness: [0.15, 0.28]
  yellowness: [0.35, 0.7]
  redness: [0.22, 0.42]
  damp_patches: [0, 0.5]
  clod_size: [0.7, 1.3]
  clods: [0.4, 1]
  lumps: [0.1, 0.7]
  crust: [0, 0.35]
  furrows: [0, 0.012]
  furrow_spacing: [0.06, 0.16]
  tracks: 0.12
  stones: [0, 15]
  straw: {log_uniform: [10, 200]}
light:
  elevation: [28, 60]
  azimuth: [0, 360]
  diffuse: [0.1, 0.25]
sensor:
  exposure: [0, 0.6]
  warmth: [-0.08, 0.08]
  tint: [-0.04, 0.04]
  saturation: [0.95, 1.2]
  contrast: [0.4, 0.8]
  blur: [0.4, 0.7]
  noise: [0.002, 0.008]
  sharpen: [0.3, 1.2]
  jpeg: [75, 95]
