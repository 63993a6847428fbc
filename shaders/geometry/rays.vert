// A grid over the whole image, behind every card.
#include "common/camera.glsl"
in vec2 grid;
noperspective out vec3 ray;

void main() {
    vec2 clip = vec2(grid.x, 2.0 * grid.y - 1.0);
    ray = ray_through(clip);
    gl_Position = vec4(clip, BEHIND_CARDS, 1.0);
}
