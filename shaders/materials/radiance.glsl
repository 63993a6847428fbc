// Light that leaves the surface, in four bands. Level white ground gives the exposure.
#include "common/camera.glsl"
#include "common/ground_maps.glsl"
#include "common/haze.glsl"
uniform vec4 source_light, fill_light, soil_reflectance, exposure;
uniform vec2 fill_lean;  // the fill is brighter on one side, so relief shows in the shade too

vec4 material(Surface s) {
    float facing = dot(s.normal, to_source), up = 0.5 + 0.5 * s.normal.z, lean = dot(s.normal.xy, fill_lean);
    up *= up;  // clods and other plants hide the low sky from a slope
    vec4 source = source_light * s.source;
    vec4 fill = fill_light * s.sky + s.leak;
    vec4 bounce = soil_reflectance * 0.55 * s.sky;
    vec4 front = source * max(facing, 0.0) + mix(bounce, fill * (1.0 + lean), up);
    vec4 light = s.reflectance * front;

#ifdef SOIL
    // The glints of a film of water, as a GGX lobe seen from straight above.
    float aligned = facing + s.normal.z, spread = 1.0 - aligned * aligned * (0.4875 / (1.0 + to_source.z));
    light += s.gloss * (source * (0.0004 / (spread * spread)) + fill * (0.02 * up));
#else
    light += s.transmittance * (source * max(-facing, 0.0) + mix(fill * (1.0 - lean), bounce, up));
    // The cuticle's highlight, as a GGX lobe.
    vec3 halfway = to_source + s.to_camera;
    float aligned = dot(s.normal, halfway), cosine2 = aligned * aligned / (dot(halfway, halfway) + 1e-6);
    float gloss = min(s.gloss, 1.0), rough = mix(0.32, 0.11, gloss), spread = 1.0 + cosine2 * (rough - 1.0);
    float grazing = 1.0 - max(dot(s.normal, s.to_camera), 0.0);
    float lobe = rough / (4.0 * spread * spread) * smoothstep(0.0, 0.3, facing) / max(1.0 - grazing, 0.6);
    // The mirror image of the sky, and most of all of its brighter side.
    float mirror = (0.03 + 0.15 * grazing * grazing * grazing) * min(s.normal.z * s.normal.z * 2.0, 1.0);
    mirror *= (1.0 + 1.4 * lean) * (1.0 + 1.4 * lean);
    light += min(s.gloss * 3.0, 1.0 + 0.5 * s.gloss) * (0.042 * lobe * source + 0.6 * mirror * fill);
#endif
#ifdef HAZE
    light = mix(light, haze_light, haze_over(distance(s.position, camera_position)));
#endif
    return light * exposure;
}
