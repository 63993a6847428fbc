#include "common/camera.glsl"
#include "common/cover.glsl"
#include "geometry/skeleton.glsl"
in vec3 vertex_normal, vertex_tint;
out vec3 position, normal, tint;
out vec2 uv;
out float sky;
flat out float number;

void main() {
    Joint joint = joint_here();
    position = joint.position;
    normal = turned(vertex_normal);
    uv = joint.uv;
    tint = vertex_tint;
    sky = sky_past_plants(position.xy, joint.height);
    number = details.y;
    gl_Position = project(position);
}
