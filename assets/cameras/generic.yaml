description: A square colour camera with an aligned NIR band
image_width: 1024
image_height: 1024
fov: 50
bands:
  nir: {centre: 850, width: 100}
