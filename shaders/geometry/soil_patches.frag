// What varies slowly, at knots four pixels apart.
#include "common/cover.glsl"
#include "geometry/ground_map.glsl"
#include "geometry/soil_patches.glsl"
uniform float metres_per_pixel;
in vec2 ground;
layout(location = 0) out vec4 shape;
layout(location = 1) out vec4 look;  // with the sky past the plants
#ifdef TERRAIN
layout(location = 2) out vec4 lie;  // gradient, how far ridges stand over the source's ray, and how far it is sunk
#endif

void main() {
#ifdef MAPPED
    vec4 point = ground_at(4.0 * gl_FragCoord.xy - 2.0);
    vec2 at = point.xy;
    float pixel_size = abs(point.w);
#else
    vec2 at = ground;
    float pixel_size = metres_per_pixel;
#endif
    patches_at(at, pixel_size, shape, look);
    look.w = sky_past_plants(at, 0.0);
#ifdef TERRAIN
    float below = sunk(at), step = 2.0 * pixel_size, shown = resolved(1.3 * tillage.w, pixel_size);
    vec2 before = vec2(sunk(at - vec2(step, 0.0)), sunk(at - vec2(0.0, step)));
    vec2 after = vec2(sunk(at + vec2(step, 0.0)), sunk(at + vec2(0.0, step)));
    float over = mix(-0.03, ridges_over(at, below, to_source, 3), shown);
    lie = vec4(ground_slope + shown * (before - after) / (2.0 * step), over, below * shown);
#endif
}
