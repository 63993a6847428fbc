// For passes that record only the depth.
#include "geometry/mask.glsl"
in vec2 uv;

void main() {
    cut_out(uv);
}
