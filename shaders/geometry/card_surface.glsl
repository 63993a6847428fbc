// What leaves, clutter and meshes share once their textures are read.
#include "common/camera.glsl"
#include "common/shadow.glsl"
#include "common/terrain.glsl"
#include "materials"
uniform mat4 texture_to_bands;
uniform vec4 leaf_transmittance;
uniform sampler2D card_looks;  // four texels for each card; see render/cards.py

vec4 look_of(int number, int part) {
    return texelFetch(card_looks, ivec2((number & 1023) * 4 + part, number >> 10), 0);
}

// `pattern` multiplies the card's colour, and `bump` tilts its `face`.
Surface card_surface(int number, vec3 position, vec3 to_camera, vec3 face, vec3 bump, vec4 pattern, float sky) {
    vec4 details = look_of(number, 2);  // gloss, crinkle, whether the pattern counts, kind
#ifdef FURTHER_BANDS
    pattern = details.z > 0.5 ? texture_to_bands * pattern : vec4(1.0);
#endif
    Surface s;
    s.position = position;
    s.to_camera = to_camera;
    s.depth = depth_of(position);
    float side = dot(face, s.to_camera) < 0.0 ? -1.0 : 1.0;
    s.normal = side * normalize(face + 1.5 * details.y * bump);
    s.reflectance = look_of(number, 0) * pattern;
    s.transmittance = look_of(number, 1) * min(pattern, 1.3) * 0.8;
    s.gloss = details.x * (0.7 + 0.3 * side);  // undersides are duller
    s.source = source_past_plants(position, face);
#if defined(RIDGES) && defined(SHADOWS)
    float over = ridges_over(position.xy, dot(ground_slope, position.xy) - position.z, to_source, 1);
    s.source *= 1.0 - shadow_strength * smoothstep(-0.01, 0.01, over);
#endif
    s.sky = sky;
    s.leak = leaf_transmittance * (0.25 * (1.0 - s.source) + 0.4 * (1.0 - sky));
    s.label = max(details.w, 0.0);  // the kind is the label, or -1 on equipment
    s.card = details.w > 0.0 ? float(number + 1) : 0.0;
    s.equipment = float(details.w < 0.0);
    return s;
}
