#include "common/camera.glsl"
#include "geometry/skeleton.glsl"
out vec2 uv;
flat out float number;

void main() {
    Joint joint = joint_here();
    uv = joint.uv;
    number = details.y + 1.0;
    gl_Position = project(joint.position);
}
