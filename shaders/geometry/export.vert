// Hands the bent vertices back, so that exported meshes are the rendered ones.
#include "geometry/skeleton.glsl"
out vec3 position;
out vec2 uv;

void main() {
    Joint joint = joint_here();
    position = joint.position;
    uv = joint.uv;
}
