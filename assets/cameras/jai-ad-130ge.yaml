description: JAI AD-130GE prism camera, with the lens of the Bonn field robot (focal length 2150 px)
image_width: 1296
image_height: 966
fov: 33.545
red: {centre: 610, width: 80}
green: {centre: 535, width: 100}
blue: {centre: 460, width: 100}
bands:
  nir: {centre: 880, width: 240}
