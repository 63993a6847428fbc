format: 1
base: null
camera:
  bands: {}
  model: generic
  calibration: null
  image_width: null
  image_height: null
  fov: null
  distortion: [-0.06, 0.02]
  x: [-0.25, 0.25]
  y: 0.0
  height:
    log_uniform: [0.95, 1.8]
  heading: [0, 360]
  tilt:
    normal: [0, 7]
  roll: 0.0
crop:
  size: [0.8, 1.1]
  size_spread: 0.13
  chlorophyll: [0.75, 1.3]
  colour_spread: 0.15
  wax: [0, 0.008]
  gloss: [0.7, 1.4]
  droop: [-6, 14]
  holes: [0, 0.25]
  yellowing: [0, 0.2]
  dust:
    log_uniform: [0.005, 0.08]
  species: sugar_beet
  stage:
    choice:
    - [10, 12.5]
    - [12.5, 16]
    - [16, 19]
    - [19, 34]
    weights: [3, 13, 3, 1]
  stage_spread: [0.06, 0.2]
  row_spacing: [0.45, 0.5]
  spacing: [0.16, 0.22]
  jitter: 0.012
  gaps: [0.03, 0.25]
  doubles: 0.02
  turn: 180.0
weeds:
  size: [0.75, 1.25]
  size_spread: 0.22
  chlorophyll: [0.8, 1.2]
  colour_spread: 0.2
  wax: 0.0
  gloss: [0.9, 2]
  droop: 0.0
  holes: 0.1
  yellowing: 0.1
  dust:
    log_uniform: [0.005, 0.1]
  per_m2:
    log_uniform: [12, 80]
  species:
    amaranthus_retroflexus: 1
    capsella_bursa_pastoris: 1
    chenopodium_album: [1, 5]
    cirsium_arvense: [0.2, 2.5]
    echinochloa_crus_galli:
      log_uniform: [0.1, 3]
    fallopia_convolvulus: 0.7
    galium_aparine: 0.7
    matricaria_chamomilla: 0.6
    mercurialis_annua: 1
    persicaria_maculosa: 1
    polygonum_aviculare: 0.5
    veronica_persica: 1
  stage:
    choice:
    - [11, 14]
    - [14, 17]
    weights: [1, 3]
  stage_spread: 0.38
  old: [0, 0.1]
  patchiness: [0.2, 0.8]
  in_row: 0.15
  planes: null
soil:
  brightness:
    choice:
    - [0.05, 0.12]
    - [0.12, 0.24]
    - [0.24, 0.36]
    weights: [2, 7, 1]
  yellowness:
    normal: [0.6, 0.22]
    min: 0.05
  redness:
    choice:
    - [0.05, 0.35]
    - [0.35, 0.65]
    weights: [6, 1]
  infrared: [0.05, 0.45]
  moisture:
    choice:
    - 0
    - [0, 0.4]
    weights: [3, 1]
  damp_patches: [0, 0.6]
  mottle: [0.15, 0.5]
  relief: [0.8, 1.4]
  clod_size: [0.7, 1.6]
  clods: [0.25, 1]
  lumps: [0.05, 0.7]
  grain: [0.6, 1.7]
  crust:
    choice:
    - [0, 0.35]
    - [0.35, 0.9]
    weights: [7, 1]
  cracks: [0, 1]
  furrows: [0, 0.012]
  furrow_spacing: [0.06, 0.18]
  tracks: 0.12
  stones:
    log_uniform: [3, 80]
  stone_size: [0.005, 0.012]
  litter:
    log_uniform: [40, 450]
  litter_size: [0.005, 0.011]
  straw:
    log_uniform: [5, 250]
  straw_size: [0.01, 0.025]
light:
  elevation: [20, 60]
  azimuth: [0, 360]
  diffuse:
    choice:
    - [0.08, 0.25]
    - [0.25, 0.8]
    - 1
    weights: [11, 4, 5]
  softness: 0.6
  temperature: [4500, 6000]
  fill_temperature: [7000, 18000]
  intensity: 1.0
  shadows: 1.0
  contact: 1.0
  uneven: [0, 0.5]
  colour_pools: [0, 0.15]
sensor:
  exposure: [0.25, 1.15]
  band_exposure: [-0.8, 0]
  metering: 0.8
  white_balance: null
  warmth: [-0.12, 0.12]
  tint: [-0.05, 0.05]
  saturation: [0.75, 1.1]
  gamma: 2.2
  contrast: [0.4, 1.6]
  flare: 0.0
  vignetting: [0, 0.25]
  blur:
    choice:
    - [0.45, 0.62]
    - [0.62, 1]
    weights: [6, 1]
  motion: 0.0
  noise: [0.002, 0.012]
  sharpen: [0, 1.4]
  jpeg:
    choice:
    - 100
    - [80, 98]
  band_shift: [0, 0.8]
  band_scale: 1.0
  bits: 8
  band_bits: 8
survey: {pattern: robot, frames: 1, overlap: 0.3, lanes: 3, side_overlap: 0.3, wobble: 0.5}
textures: null
