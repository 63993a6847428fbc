"""OpenGL: context, materials, passes and sensor."""
