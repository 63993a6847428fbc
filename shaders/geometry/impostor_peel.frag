#include "geometry/peel.glsl"
uniform sampler2D sprite_solid;
in vec2 uv;
flat in vec4 kind;

void main() {
    if (textureLod(sprite_solid, uv, 0.0).r == 0.0) discard;
    peel(int(kind.x));
}
