// Two maps lie on the ground under the view: the highest leaf along each ray of the source, and the leaf cover.
// Under an oblique view they are warped, so that their texels grow with distance as the pixels do.
uniform vec3 to_source;
uniform mat4x3 shadow_space;  // to the map, and to a depth in it from 0 to 1
uniform mat3x2 cover_space;
uniform vec4 shadow_box, cover_box;  // after the warp: scale, then offset

// How many times larger than under the camera a texel is, across the line of sight.
float spread_at(vec2 unwarped) {
#ifdef OBLIQUE
    return 1.0 + length(unwarped);
#else
    return 1.0;
#endif
}

vec2 warped(vec2 at, vec4 box) {
#ifdef OBLIQUE
    return at / spread_at(at) * box.xy + box.zw;
#else
    return at;
#endif
}

vec3 shadow_coordinates(vec3 world) {
    vec3 at = shadow_space * vec4(world, 1.0);
    return vec3(warped(at.xy, shadow_box), at.z);
}

vec2 cover_coordinates(vec2 ground) {
    return warped(cover_space * vec3(ground, 1.0), cover_box);
}

// A depth in the shadow map as a height from 0 to 1, whose 8 bits are finest near the ground.
float level_of(float depth) {
    return sqrt(clamp((0.9 - depth) * 1.25, 0.0, 1.0));
}
