// From the surface's own reflectance, so light and sensor do not touch it.
uniform float surface_reflectance;

vec4 material(Surface s) {
    vec2 red_nir = s.reflectance.ra + surface_reflectance * min(s.label, 1.0);
    return vec4((red_nir.y - red_nir.x) / max(red_nir.y + red_nir.x, 1e-6));
}
