#include "common/ground_maps.glsl"
uniform sampler2D cover_map;
uniform float contact_strength;

float sky_past_plants(vec2 ground, float height) {
    vec2 cover = textureLod(cover_map, cover_coordinates(ground), 0.0).rg;  // leaf area, and times height
    float above = clamp(1.0 - height * cover.x / (1.7 * cover.y + 1e-6), 0.0, 1.0);
    return exp(-contact_strength * cover.x * above);
}
