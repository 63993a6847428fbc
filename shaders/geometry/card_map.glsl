// The card under a pixel in 128 bits. Triangles this small shade each pixel several times over on llvmpipe,
// so they record only this, and card.frag shades every pixel once.
struct CardSample {
    float depth;
    vec2 uv;      // in the atlas and its smaller copies
    vec3 angles;  // yaw, pitch and bank
    float sky;
    int number;   // the card's row in the tables
};

const vec3 ANGLE_STEPS = vec3(2048.0, 1024.0, 2048.0) / 6.283185;

ivec4 pack_card(CardSample card) {
    ivec2 uv = ivec2(card.uv * 65536.0);
    ivec3 angles = ivec3(card.angles * ANGLE_STEPS + 8192.5) & ivec3(2047, 1023, 2047);
    return ivec4(floatBitsToInt(card.depth), uv.x << 16 | uv.y, angles.x << 21 | angles.y << 11 | angles.z,
                 card.number << 8 | int(clamp(card.sky, 0.0, 1.0) * 255.0 + 0.5));
}

CardSample unpack_card(ivec4 bits) {
    vec2 uv = (vec2(bits.yy >> ivec2(16, 0) & 65535) + 0.5) * (1.0 / 65536.0);
    vec3 angles = vec3(bits.zzz >> ivec3(21, 11, 0) & ivec3(2047, 1023, 2047)) * (1.0 / ANGLE_STEPS);
    return CardSample(intBitsToFloat(bits.x), uv, angles, float(bits.w & 255) * (1.0 / 255.0), bits.w >> 8);
}
