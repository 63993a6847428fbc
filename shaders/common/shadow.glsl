#include "common/ground_maps.glsl"
// Around each ray of the source: the share that is blocked, and that times the blockers' mean level,
// the highest level, and the shade of things out of view. Levels run from 0 on the ground to 1.
uniform sampler2D shadow_map;
uniform float shadow_bias;  // metres
uniform float shadow_strength;

float source_on_ground(vec3 world) {
#ifdef SHADOWS
    vec4 blockers = textureLod(shadow_map, shadow_coordinates(world).xy, 0.0);
    return 1.0 - shadow_strength * max(blockers.x, blockers.w);
#else
    return 1.0;
#endif
}

float source_past_plants(vec3 world, vec3 face) {
#ifdef SHADOWS
    float spread = spread_at((shadow_space * vec4(world, 1.0)).xy), bias = shadow_bias * spread * sqrt(spread);
    vec3 at = shadow_coordinates(world + face * (dot(face, to_source) < 0.0 ? -bias : bias));
    vec4 blockers = textureLod(shadow_map, at.xy, 0.0);
    float level = level_of(at.z + shadow_space[2].z * bias) + 0.006;
    // Exact if each blocker lies either at this level or at the highest, but for a margin against rounding.
    float above = (blockers.y - level * blockers.x) / max(0.9 * (blockers.z - level) - 0.008, 0.012);
    return 1.0 - shadow_strength * clamp(above, blockers.w, 1.0);
#else
    return 1.0;
#endif
}
