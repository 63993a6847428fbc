// Solid ground is drawn once, into a map of the point under each pixel.
// Its fourth number is the size of the pixel there, in metres, and is negative on the sky.
#ifdef MAPPED
uniform sampler2D ground_map;

vec4 ground_at(vec2 pixel) {
    return texelFetch(ground_map, clamp(ivec2(pixel), ivec2(0), textureSize(ground_map, 0) - 1), 0);
}
#endif
