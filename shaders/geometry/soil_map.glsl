// The soil under a pixel in 32 bits, since the passes that use it mostly wait for memory:
// 15 of height, then the finish: 5 of openness to the sky, 5 of tone, 3 of hue and 4 of pallor.
// Pallor says how far a clod has dried. Its top level, 1, marks a grain of gravel.
const ivec4 FINISH_PLACES = ivec4(12, 7, 4, 0), FINISH_MASKS = ivec4(31, 31, 7, 15);
const float DRIEST = 14.0 / 15.0;
uniform float clods;

// The height is from -1 to 1, and the finish from 0 to 1.
int pack_soil(float height, vec4 finish) {
    ivec4 levels = ivec4(clamp(finish, 0.0, 1.0) * vec4(FINISH_MASKS) + 0.5) << FINISH_PLACES;
    return int(clamp(height, -1.0, 1.0) * 16383.0) << 17 | levels.x | levels.y | levels.z | levels.w;
}

float height_of(int soil) {
    return float(soil >> 17) * (1.0 / 16383.0);
}

vec4 finish_of(int soil) {
    return vec4(ivec4(soil) >> FINISH_PLACES & FINISH_MASKS) * (1.0 / vec4(FINISH_MASKS));
}
