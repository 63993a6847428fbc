// Blends a distant plant's light over what is behind it, by the share of the pixel that it covers.
#include "geometry/behind_ground.glsl"
uniform sampler2D sheet_light, sheet_cover;
in vec2 uv;
flat in vec4 tint, veil, kind;
flat in float front;
layout(location = 0, index = 0) out vec4 light;
layout(location = 0, index = 1) out vec4 kept;

void main() {
#ifdef RIDGES
    hide_behind_ground(front);
#endif
    float cover = textureLod(sheet_cover, uv, 0.0).r * kind.z;
    light = textureLod(sheet_light, uv, 0.0) * tint + veil * cover;
    kept = vec4(1.0 - cover);
}
