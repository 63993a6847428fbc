description: The Unity simulator of Carbone et al. (2020); give it photo cut-outs with --textures
# One of their scene units is taken as 0.4 m, which puts the rows 0.5 m apart.
base: null
camera:
  fov: 60
  height: 0.42
  x: [-0.25, 0.25]
  y: [0, 0.212]
crop:
  species: paper_beet
  stage: 17
  stage_spread: 0
  size_spread: 0
  row_spacing: 0.5
  spacing: 0.212
  jitter: 0
  gaps: 0
  doubles: 0
  turn: 0
  holes: 0
  yellowing: 0
  dust: 0
weeds:
  per_m2: 200  # their 100 squares of about a dozen weeds each, over 6 m²
  planes: 1
  size_spread: 0
  patchiness: 0
  in_row: 0
  dust: 0
  gloss: 0.3
soil:
  relief: 0
  crust: 0
  mottle: 0
  damp_patches: 0
  stones: 0
  straw: 0
light:
  elevation: [60, 90]
  azimuth: {choice: [0, 180]}
  intensity: [0.9, 1.1]
  diffuse: 0.2
  softness: 0
  temperature: 6500
  fill_temperature: 6500
  shadows: 0.2
  contact: 0
sensor:
  metering: 0
  vignetting: 0
  blur: 0
  noise: 0
