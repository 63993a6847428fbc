#include "common/levels.glsl"
#include "geometry/behind_ground.glsl"
#include "geometry/card_map.glsl"
#include "geometry/mask.glsl"
in vec4 angles_and_sky;
in vec3 uv_and_depth;
flat in vec4 level_and_number;
layout(location = 0) out ivec4 card;

void main() {
    cut_out(uv_and_depth.xy);
    hide_behind_ground(gl_FragCoord.z);
    vec2 uv = level_and_number.xy + level_and_number.z * in_level(uv_and_depth.xy, 0.0);
    card = pack_card(CardSample(uv_and_depth.z, uv, angles_and_sky.xyz, angles_and_sky.w, int(level_and_number.w)));
}
