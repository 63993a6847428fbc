uniform vec3 taps[TAPS];  // offset, weight

vec4 blurred(sampler2D image, vec2 uv) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < TAPS; i++) sum += taps[i].z * textureLod(image, uv + taps[i].xy, 0.0);
    return sum;
}
