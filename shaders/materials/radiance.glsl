// Light that leaves the surface, in four bands. Level white ground gives 1.
#include "common/ground_maps.glsl"
uniform vec4 source_light, fill_light, soil_reflectance;

vec4 material(Surface s) {
    float facing = dot(s.normal, to_source), up = 0.5 + 0.5 * s.normal.z;
    vec4 source = source_light * s.source;
    vec4 fill = fill_light * s.sky + s.leak;
    vec4 bounce = soil_reflectance * 0.55 * s.sky;
    vec4 front = source * max(facing, 0.0) + mix(bounce, fill, up);
    vec4 behind = source * max(-facing, 0.0) + mix(fill, bounce, up);
    vec4 light = s.reflectance * front + s.transmittance * behind;
#ifndef SOIL
    // The cuticle's highlight, as a GGX lobe, and its mirror image of the sky.
    vec3 halfway = normalize(to_source + s.to_camera);
    float rough = mix(0.3, 0.05, min(s.gloss, 1.0)), aligned = dot(s.normal, halfway);
    float spread = 1.0 + aligned * aligned * (rough - 1.0);
    float grazing = 1.0 - max(dot(s.normal, s.to_camera), 0.0);
    float lobe = rough / (4.0 * spread * spread) * smoothstep(0.0, 0.2, facing) / max(1.0 - grazing, 0.4);
    float mirror = (0.03 + 0.5 * grazing * grazing * grazing * grazing) * clamp(s.normal.z * s.normal.z * 2.0, 0.0, 1.0);
    light += min(s.gloss * 3.0, 1.0 + 0.5 * s.gloss) * (0.045 * lobe * source + 0.6 * mirror * fill);
#endif
    return light;
}
