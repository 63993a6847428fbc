// Two maps lie on the ground under the view: the highest leaf along each ray of the source, and the leaf cover.
uniform vec3 to_source;
uniform mat4x3 shadow_space;  // to the map, and to a depth in it from 0 to 1
uniform mat3x2 cover_space;

vec3 shadow_coordinates(vec3 world) {
    return shadow_space * vec4(world, 1.0);
}
