uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

uint hash(ivec2 cell, uint key) {
    return scramble(uint(cell.x) * 0x9e3779b1u ^ uint(cell.y) * 0x85ebca77u ^ key);
}

// Four numbers from -1 to 1.
vec4 unpack(uint bits) {
    return vec4(ivec4(uvec4(bits) >> uvec4(0, 8, 16, 24) & 255u)) * (1.0 / 127.5) - 1.0;
}

// Four smooth noises from -1 to 1, with features about one unit wide.
vec4 noise(vec2 p, uint key) {
    ivec2 cell = ivec2(floor(p));
    vec2 f = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(unpack(hash(cell, key)), unpack(hash(cell + ivec2(1, 0), key)), f.x),
               mix(unpack(hash(cell + ivec2(0, 1), key)), unpack(hash(cell + 1, key)), f.x), f.y);
}

// From 0 to 1, and evenly spread among neighbouring pixels, so that a slight blur hides it.
float dither(vec2 pixel) {
    return fract(dot(pixel, vec2(0.7548777, 0.5698403)));
}
