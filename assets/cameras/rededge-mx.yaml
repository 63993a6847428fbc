description: MicaSense RedEdge-MX; its RGB image is made of the three narrow visible bands
image_width: 1280
image_height: 960
fov: 47.2
red: &red {centre: 668, width: 14}
green: &green {centre: 560, width: 27}
blue: &blue {centre: 475, width: 32}
bands:
  blue: *blue
  green: *green
  red: *red
  red_edge: {centre: 717, width: 12}
  nir: {centre: 842, width: 57}
