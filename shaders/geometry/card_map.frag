#include "geometry/card_map.glsl"
#include "geometry/mask.glsl"
const vec2 ATLAS_SHARE = vec2(1.0 / 1.5, 1.0);  // its smaller copies lie to its right
in vec4 angles_and_sky;
in vec3 uv_and_depth;
flat in vec4 level_and_number;
layout(location = 0) out ivec4 card;

void main() {
    cut_out(uv_and_depth.xy);
    vec2 uv = (level_and_number.xy + level_and_number.z * uv_and_depth.xy) * ATLAS_SHARE;
    card = pack_card(CardSample(uv_and_depth.z, uv, angles_and_sky.xyz, angles_and_sky.w, int(level_and_number.w)));
}
