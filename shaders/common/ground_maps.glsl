// Two maps lie on the ground under the view: the highest leaf along each ray of the source, and the leaf cover.
uniform vec3 to_source;
uniform mat3x2 shadow_space, cover_space;
uniform float tallest;

vec3 shadow_coordinates(vec3 world) {
    vec2 on_ground = world.xy - to_source.xy / to_source.z * world.z;
    return vec3(shadow_space * vec3(on_ground, 1.0), 0.9 - 0.8 * world.z / tallest);
}
