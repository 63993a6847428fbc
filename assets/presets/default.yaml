description: Any soil, stage, weather and camera, for a field that it has never seen
base: null
camera:
  model: generic
  # 0.2 to 2.5 mm per pixel
  height: {choice: [{log_uniform: [0.22, 0.6]}, [0.6, 1.6], [1.6, 2.75]], weights: [4, 5, 1]}
  clearance: [1.4, 2.5]
  x: {normal: [0, 0.07]}
  heading: [0, 360]
  tilt: {normal: [0, 7]}
  distortion: [-0.06, 0.02]
crop:
  stage: {choice: [[9.7, 11.3], [11.3, 15.5], [15.5, 19], [19, 31], [31, 39]], weights: [20, 61, 14, 2, 3]}
  stage_spread: [0.05, 0.2]
  sowing_scale: [0.75, 1.25]
  twin_rows: {choice: [0, [0.05, 0.15]], weights: [9, 1]}
  jitter: [0.005, 0.02]
  gaps: [0.02, 0.2]
  size: {log_uniform: [0.65, 1.2]}
  size_spread: 0.13
  breadth: {normal: [1.03, 0.13]}
  stretch: {normal: [0, 0.33]}
  crinkle: &crinkle {log_uniform: [0.8, 3]}
  wilt: {choice: [0, [0, 0.8]], weights: [4, 1]}
  droop: [-10, 18]
  chlorophyll: &chlorophyll {log_uniform: [0.6, 1.6]}
  brightness: &brightness {log_uniform: [0.8, 1.35]}
  redness: {choice: [0, [0, 2.5]], weights: [3, 2]}
  wax: &wax {choice: [0, [0, 0.028]]}
  gloss: &gloss {log_uniform: [0.5, 2]}
  colour_spread: [0.06, 0.2]
  holes: &holes {choice: [[0, 0.15], [0.15, 0.8]], weights: [3, 1]}
  yellowing: [0, 0.25]
  dust: &dust {log_uniform: [0.003, 0.12]}
weeds:
  per_m2: {choice: [{log_uniform: [1, 12]}, {log_uniform: [12, 100]}, [100, 250]], weights: [5, 14, 1]}
  stage: null
  leaf_area: {log_uniform: [0.27, 2.2]}
  cover: {choice: [[0.03, 0.2], [0.4, 2]], weights: [12, 1]}
  stage_spread: [0.25, 0.55]
  old: {choice: [0, [0, 0.03]], weights: [3, 1]}
  dominance: 0.5
  lookalikes: {choice: [1, 12], weights: [3, 2]}
  species:
    generated: 12
    volunteers: 0.3
    amaranthus_retroflexus: 0.7
    capsella_bursa_pastoris: 0.7
    chenopodium_album: 3
    cirsium_arvense: 1
    cyperus_esculentus: 0.5
    echinochloa_crus_galli: 1.5
    fallopia_convolvulus: 0.6
    galium_aparine: 0.6
    lolium_perenne: 0.7
    matricaria_chamomilla: 3
    mercurialis_annua: 0.7
    persicaria_maculosa: 0.7
    plantago_major: 0.3
    polygonum_aviculare: 0.7
    rumex_obtusifolius: 0.3
    sinapis_arvensis: 1.2
    solanum_nigrum: 0.6
    taraxacum_officinale: 0.5
    veronica_persica: 0.7
  size: [0.8, 1.25]
  size_spread: 0.15
  breadth: [0.85, 1.2]
  stretch: {normal: [0, 0.3]}
  crinkle: *crinkle
  patchiness: [0.2, 0.9]
  in_row: [0, 0.4]
  chlorophyll: *chlorophyll
  brightness: *brightness
  redness: {choice: [0, [0, 1]], weights: [9, 1]}
  wax: *wax
  gloss: *gloss
  colour_spread: [0.1, 0.25]
  holes: *holes
  dust: *dust
soil:
  brightness: {choice: [[0.06, 0.12], [0.12, 0.24], [0.24, 0.42]], weights: [2, 6, 2]}
  yellowness: [0.3, 0.9]
  redness: {choice: [[0.03, 0.3], [0.3, 0.6]], weights: [8, 1]}
  chroma: {choice: [[-0.3, 0.15], [0.15, 0.7], [0.7, 1.2]], weights: [1, 4, 5]}
  infrared: [0, 0.55]
  moisture: {choice: [0, [0, 0.45]], weights: [3, 2]}
  sheen: {choice: [0, [0.1, 0.8]], weights: [7, 1]}
  damp_patches: [0, 1]
  dry_tops: {choice: [0, [0.1, 0.8]]}
  algae: {choice: [0, [0.1, 0.7]], weights: [4, 1]}
  mottle: [0.1, 0.6]
  relief: [0.7, 1.5]
  clod_size: {log_uniform: [0.6, 2.1]}
  clods: [0.05, 1]
  lumps: [0, 0.75]
  grain: [0.5, 2]
  crust: {choice: [[0, 0.3], [0.3, 1]], weights: [5, 2]}
  cracks: {choice: [0, [0.1, 1]], weights: [2, 3]}
  gravel: {choice: [0, [0.005, 0.06], [0.06, 0.45]], weights: [4, 4, 2]}
  gravel_brightness: {choice: [[0.04, 0.2], [0.2, 0.6]], weights: [1, 5]}
  furrows: [0, 0.012]
  furrow_spacing: [0.06, 0.25]
  tracks: 0.12
  stones: {log_uniform: [3, 400]}
  stone_size: [0.004, 0.012]
  litter: {log_uniform: [5, 400]}
  litter_size: [0.004, 0.012]
  straw: {log_uniform: [3, 400]}
  straw_size: [0.008, 0.03]
  roots: {choice: [0, {log_uniform: [2, 60]}]}
  stalks: {choice: [0, {log_uniform: [1, 25]}], weights: [2, 1]}
  dead_leaves: {choice: [0, {log_uniform: [1, 40]}], weights: [2, 1]}
  mulch: {choice: [0, {log_uniform: [0.02, 0.5]}], weights: [12, 1]}
light:
  elevation: [20, 80]
  azimuth: [0, 360]
  diffuse: {choice: [[0.1, 0.3], [0.3, 0.85], 1], weights: [4, 4, 2]}
  softness: {choice: [0.6, [4, 30]], weights: [6, 5]}
  temperature: [4300, 6000]
  fill_temperature: {log_uniform: [5500, 14000]}
  contact: [0.65, 1]
  uneven: [0, 0.6]
  colour_pools: {choice: [[0, 0.12], [0.12, 0.45]], weights: [3, 1]}
sensor:
  processing: {choice: [0, [0.2, 1], 1], weights: [3, 3, 14]}
  exposure: {choice: [[-0.4, 0.5], [0.5, 1.4], [1.4, 2.1]], weights: [2, 6, 3]}
  band_exposure: [-0.8, 0.3]
  warmth: {normal: [-0.03, 0.16]}
  tint: {normal: [0, 0.05]}
  saturation: {choice: [[0.7, 1.15], [1.15, 1.6]], weights: [2, 1]}
  hue: {normal: [0, 10]}
  contrast: {choice: [0, [0.3, 1.6]], weights: [1, 3]}
  flare: {choice: [0, [0, 0.04]], weights: [2, 1]}
  glare: {choice: [0, [0.03, 0.35]], weights: [9, 1]}
  vignetting: {choice: [[0, 0.2], [0.2, 0.55]], weights: [3, 1]}
  blur: {choice: [[0.45, 0.62], [0.62, 1.3]], weights: [3, 1]}
  motion: {choice: [0, [1, 4]], weights: [9, 1]}
  noise: {log_uniform: [0.002, 0.012]}
  sharpen: {choice: [0, [0.2, 1.5]], weights: [2, 3]}
  jpeg: {choice: [100, [70, 98]]}
  band_shift: [0, 0.8]
equipment:
  wheel: 0.04
  tines: 0.1
  curtain: 0.1
  frame: 0.05
  hose: 0.04
  shoes: 0.04
  reach: [0.06, 0.28]
  shade: 0.15
  drip_lines: 0.03
  stakes: {choice: [0, [0.5, 3]], weights: [11, 1]}
