#include "common/camera.glsl"
#include "common/levels.glsl"
#include "geometry/skeleton.glsl"
in float level;  // of the atlas, to suit the card's size
#ifdef SPRITES
in vec4 ball, seat;  // what its sprite shows, and where in clip space: middle, half side
in vec2 tilt_and_sky;
uniform vec2 camera_heading;
#else
#include "common/cover.glsl"
#endif
out vec4 angles_and_sky;
out vec3 uv_and_depth;
flat out vec4 level_and_number;

void main() {
    Joint joint = joint_here();
    vec2 origin = in_level(vec2(0.0), level);
    level_and_number = vec4(origin, exp2(-level), details.y);
#ifdef SPRITES
    vec3 right = vec3(camera_heading.y, -camera_heading.x, 0.0), ahead = vec3(camera_heading * sin(tilt_and_sky.x), -cos(tilt_and_sky.x));
    vec3 local = (joint.position - ball.xyz) * mat3(right, cross(ahead, right), ahead) / ball.w;
    angles_and_sky = vec4(joint.angles, tilt_and_sky.y);
    uv_and_depth = vec3(joint.uv, local.z);
    gl_Position = vec4(seat.xy + seat.zw * clamp(local.xy, -1.0, 1.0), 0.5 * local.z, 1.0);
#else
    angles_and_sky = vec4(joint.angles, sky_past_plants(joint.position.xy, joint.height));
    uv_and_depth = vec3(joint.uv, depth_of(joint.position));
    gl_Position = project(joint.position);
#endif
}
