// For every layer but the images, a distant plant is the sample at the pixel's centre, as a near one is.
#include "common/camera.glsl"
#include "geometry/behind_ground.glsl"
#include "materials"
uniform sampler2D sprite_solid, sprite_form, sprite_colour;
in vec2 uv;
in vec3 position;
flat in vec4 tint, kind;
flat in float front;

void main() {
#ifdef RIDGES
    hide_behind_ground(front);
#endif
    if (textureLod(sprite_solid, uv, 0.0).r == 0.0) discard;
    vec4 form = textureLod(sprite_form, uv, 0.0);  // normal, and depth behind the middle
    vec3 to_camera = towards_camera(position), point = position - to_camera * form.w * kind.w;
    vec3 normal = dot(form.xyz, to_camera) < 0.0 ? -form.xyz : form.xyz;
    vec4 colour = textureLod(sprite_colour, uv, 0.0) * tint;
    apply_materials(Surface(point, normal, to_camera, depth_of(point), colour, colour, 0.0, 1.0, 1.0, vec4(0.0), kind.y, kind.x, 0.0));
}
