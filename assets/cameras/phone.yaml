description: A phone's main camera, held upright; RGB only
image_width: 1200
image_height: 1600
fov: 66
