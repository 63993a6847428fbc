#include "common/camera.glsl"
#include "common/cover.glsl"
#include "geometry/skeleton.glsl"
in vec3 level;  // from the atlas to the copy of it that suits the card's size: offset, scale
out vec4 angles_and_sky;
out vec3 uv_and_depth;
flat out vec4 level_and_number;

void main() {
    Joint joint = joint_here();
    angles_and_sky = vec4(joint.angles, sky_past_plants(joint.position));
    uv_and_depth = vec3(joint.uv, depth_of(joint.position));
    level_and_number = vec4(level, details.y);
    gl_Position = project(joint.position);
}
