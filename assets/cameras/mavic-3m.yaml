description: DJI Mavic 3M; its colour camera is rendered through the multispectral lens
image_width: 2592
image_height: 1944
fov: 61.2
bands:
  green: {centre: 560, width: 32}
  red: {centre: 650, width: 32}
  red_edge: {centre: 730, width: 32}
  nir: {centre: 860, width: 52}
