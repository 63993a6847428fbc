description: Parrot Sequoia; its colour camera is rendered through the multispectral lens
image_width: 1280
image_height: 960
fov: 61.9
bands:
  green: {centre: 550, width: 40}
  red: {centre: 660, width: 40}
  red_edge: {centre: 735, width: 10}
  nir: {centre: 790, width: 40}
