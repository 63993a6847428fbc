#include "common/ground_maps.glsl"
#include "common/noise.glsl"
uniform sampler2D shadow_map;
uniform float shadow_texel;  // metres
uniform float shadow_scale;  // of the map, for a metre
uniform float penumbra;      // its radius on the ground over the caster's height
uniform float canopy_height;
uniform float shadow_strength;

float source_past_plants(vec3 world) {
    float radius = 0.8 * shadow_texel + penumbra * max(canopy_height - world.z, 0.2 * canopy_height);
    vec3 at = shadow_coordinates(world);
    float deepest = min(at.z, 0.99) + shadow_space[2].z * (0.0005 + radius * to_source.z * step(0.0, world.z));
    float jitter = dither(gl_FragCoord.xy), blocked = 0.0;
    vec2 arm = normalize(vec2(jitter - 0.5, abs(jitter - 0.5) - 0.5 + 1e-3)) * radius * shadow_scale;
    for (int i = 0; i < SHADOW_TAPS; i++) {
        vec2 tap = at.xy + arm * sqrt((float(i) + 0.5) / float(max(SHADOW_TAPS, 1)));
        blocked += float(textureLod(shadow_map, tap, 0.0).r < deepest);
        arm = mat2(-0.737369, 0.675490, -0.675490, -0.737369) * arm;  // the golden angle
    }
    return 1.0 - blocked * (shadow_strength * (1.0 / float(max(SHADOW_TAPS, 1))));
}
