#include "common/ground_maps.glsl"
#include "geometry/skeleton.glsl"
out vec2 uv;

void main() {
    Joint joint = joint_here();
    uv = joint.uv;
    gl_Position = vec4(shadow_coordinates(joint.position) * 2.0 - 1.0, 1.0);
}
