// The soil under a pixel in 32 bits, since the passes that use it mostly wait for memory:
// 15 of height, then the finish: 6 of openness to the sky, 6 of tone and 5 of hue.
const ivec3 FINISH_PLACES = ivec3(11, 5, 0), FINISH_MASKS = ivec3(63, 63, 31);

// The height is from -1 to 1, and the finish from 0 to 1.
int pack_soil(float height, vec3 finish) {
    ivec3 levels = ivec3(clamp(finish, 0.0, 1.0) * vec3(FINISH_MASKS) + 0.5) << FINISH_PLACES;
    return int(clamp(height, -1.0, 1.0) * 16383.0) << 17 | levels.x | levels.y | levels.z;
}

float height_of(int soil) {
    return float(soil >> 17) * (1.0 / 16383.0);
}

vec3 finish_of(int soil) {
    return vec3(ivec3(soil) >> FINISH_PLACES & FINISH_MASKS) * (1.0 / vec3(FINISH_MASKS));
}
