#include "common/camera.glsl"
#include "common/haze.glsl"
#include "common/levels.glsl"
#include "geometry/impostor.glsl"
uniform vec2 camera_heading;
uniform float from_above;  // the cosine of the angle within which plants are pictured from straight above
uniform vec4 paling, exposure;
out vec2 uv;
out vec3 position;
flat out vec4 tint, veil, kind;
flat out float front;

void main() {
    vec3 direction = towards_camera(ball.xyz);
    float half_side = ball.w, pixels = half_side * intrinsics.x * image_size.x / project(ball.xyz).w;
#ifdef LIGHT
    // A speck is spread thinly over a few pixels, so that it counts the same wherever it falls.
    float spread = max(3.0 / pixels, 1.0), haze = haze_over(distance(ball.xyz, camera_position));
    half_side *= spread;
    float level = level_for(pixels * spread);
    vec2 corner = corner_of(1.5 * exp2(level) / picture.z);
    uv = in_level(in_sheet(corner), level);
    tint = exp(paling * plant.z) * (1.0 - haze) / (spread * spread);
    veil = haze_light * exposure * haze;
    kind = vec4(plant.xy, 1.0 / (spread * spread), 0.0);
#else
    vec2 corner = corner_of(0.0);
    uv = in_sheet(corner);
    tint = exp(paling * plant.z);
    veil = vec4(0.0);
    kind = vec4(plant.xy, 1.0, half_side);
#endif
    bool above = direction.z > from_above;
    position = facing(above ? vec3(0.0, 0.0, 1.0) : direction, above ? camera_heading : -normalize(direction.xy), half_side * corner);
    vec4 nearest_point = project(ball.xyz + ball.w * direction);
    front = 0.5 + 0.5 * nearest_point.z / nearest_point.w;
    gl_Position = project(position);
}
