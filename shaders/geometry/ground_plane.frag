// The ground too far away for its relief to hide anything, and the sky.
#include "geometry/pixel_size.glsl"
noperspective in vec3 ray;
layout(location = 0) out vec4 point;

void main() {
#ifdef ORTHOGRAPHIC
    vec3 start = point_along(ray, 0.0), step = vec3(0.0, 0.0, -1.0);
#else
    vec3 start = camera_position, step = ray;
#endif
    float drop = dot(ground_slope, step.xy) - step.z, height = start.z - dot(ground_slope, start.xy);
    vec2 at = start.xy + step.xy * (height / max(drop, 2e-4));
    point = vec4(at, terrain_height(at), drop > 0.0 ? pixel_size(at) : -pixel_size(at));
}
