#include "geometry/mask.glsl"
#include "geometry/peel.glsl"
in vec2 uv;
flat in float number;

void main() {
    cut_out(uv);
    peel(int(number));
}
