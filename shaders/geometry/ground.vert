// A grid over the whole image, whose vertices lie on the ground.
#include "common/camera.glsl"
uniform vec4 span;  // from the target's clip space to the image's: scale, then offset
in vec2 grid;
out vec2 ground;
out vec4 pixels_per_metre;  // how the image moves with x, then with y

void main() {
    vec2 clip = vec2(grid.x, 2.0 * grid.y - 1.0);
#ifdef MAPPED  // The ground map knows better.
    ground = vec2(0.0);
    pixels_per_metre = vec4(0.0);
    gl_Position = vec4(clip, BEHIND_CARDS, 1.0);
#else
    vec3 ray = ray_through(clip * span.xy + span.zw);
    float depth = camera_position.z / max(-ray.z, 0.02);
    ground = point_along(ray, depth).xy;
    vec2 step = vec2(1e-3 * depth, 0.0), here = to_pixels(project(vec3(ground, 0.0)));
    pixels_per_metre = (vec4(to_pixels(project(vec3(ground + step, 0.0))),
                             to_pixels(project(vec3(ground + step.yx, 0.0)))) - here.xyxy) / step.x;
    gl_Position = vec4(clip, BEHIND_CARDS, 1.0) * depth;
#endif
}
