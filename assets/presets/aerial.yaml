description: A mapping drone 15 to 60 m over a field with tramlines, vigour zones and weed patches
base: uav
camera:
  height: {log_uniform: [15, 60]}
  fov: 50
  x: [-30, 30]
  y: [-75, 75]
crop:
  stage: {choice: [[16, 19], [19, 37]]}
weeds:
  per_m2: {log_uniform: [1, 15]}
field:
  length: 180
  headland: [8, 18]
  tramlines: {choice: [12, 15, 18, 24]}
  vigour_zones: [0.1, 0.9]
  zone_size: [8, 30]
  weed_patches: [0.4, 1]
  patch_size: [2, 8]
equipment: {drip_lines: 0, stakes: 0}
