#include "geometry/mask.glsl"
in vec2 uv;

void main() {
    cut_out(uv);
}
