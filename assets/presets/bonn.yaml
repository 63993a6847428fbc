description: A field robot's RGB and NIR camera under a shroud, from emergence to a closing canopy
base: null
camera:
  model: jai-ad-130ge
  height: [0.72, 0.95]
  x: [-0.13, 0.13]
  heading: {normal: [0, 4]}
  tilt: [-2, 2]
crop:
  stage: {choice: [[9.5, 11], [10.8, 14], [14, 19], [19, 33]], weights: [26, 9, 4, 1]}
  sowing_scale: [0.85, 1.05]
  size: [0.5, 1.0]
  breadth: [0.95, 1.4]
  stretch: [-0.7, 0.1]
  wilt: {choice: [0, [0, 0.6]]}
  droop: [-25, 10]
  chlorophyll: [0.7, 1.35]
  wax: [0.005, 0.035]
  colour_spread: 0.2
  dust: [0, 0.04]
  holes: [0, 0.12]
  gaps: 0.05
  doubles: 0.06
  crinkle: [0.8, 2]
weeds:
  per_m2: {log_uniform: [1, 20]}
  stage: {choice: [[9.5, 11], [11, 14]], weights: [3, 1]}
  size: [0.45, 0.85]
  stage_spread: 0.35
  dust: [0, 0.15]
soil:
  brightness: [0.085, 0.15]
  yellowness: [0.4, 0.8]
  redness: [0.05, 0.22]
  infrared: [0.1, 0.5]
  relief: [0.4, 0.9]
  clod_size: [0.7, 1.4]
  clods: [0.2, 0.9]
  lumps: [0.3, 0.9]
  mottle: [0.1, 0.45]
  grain: [0.2, 0.9]
  crust: [0, 0.5]
  cracks: [0, 0.5]
  stones: {log_uniform: [80, 400]}
  stone_size: [0.005, 0.014]
  chroma: [0.9, 1.3]
  gravel: [0, 0.03]
  gravel_brightness: [0.1, 0.3]
  dry_tops: {choice: [0, [0.1, 0.5]], weights: [1, 3]}
  algae: [0, 0.6]
  roots: [0, 8]
  stalks: [0, 2]
  litter: [0, 120]
  litter_size: [0.003, 0.011]
  straw: {log_uniform: [100, 500]}
  straw_size: [0.008, 0.022]
light:
  elevation: [55, 85]
  azimuth: [0, 360]
  diffuse: [0.45, 0.8]
  softness: [14, 28]
  temperature: 4500
  fill_temperature: 4500
  uneven: [0.1, 0.35]
  contact: [0.4, 1]
  colour_pools: [0.15, 0.55]
sensor:
  metering: 0.3
  exposure: [-0.2, 0.6]
  band_exposure: [-0.55, 0.05]
  gamma: 1
  warmth: [-0.1, 0.05]
  tint: [-0.04, 0.06]
  saturation: [0.85, 1.2]
  hue: [-8, 4]
  flare: [0.02, 0.06]
  vignetting: [0.2, 0.45]
  blur: [0.6, 1.2]
  motion: [0, 2]
  noise: [0.003, 0.007]
  band_shift: [0.5, 4]
  band_scale: [1.002, 1.009]
