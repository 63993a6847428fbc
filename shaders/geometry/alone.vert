// Draws each plant alone in a cell of its own, to see how much of it the frame shows.
#include "common/camera.glsl"
#include "geometry/skeleton.glsl"
in vec3 cell;       // from image pixels to the sheet's clip space: offset, scale
in vec2 own_cards;  // the first and last card numbers of this plant
out vec2 uv, pixel;
flat out vec2 own;

void main() {
    Joint joint = joint_here();
    uv = joint.uv;
    own = own_cards;
    vec4 clip = project(joint.position);
    pixel = to_pixels(vec4(clip.xyz, max(clip.w, 1e-3)));
    gl_Position = vec4(cell.xy + pixel * cell.z, 0.0, 1.0);
}
