// From light to pixel values. DEVELOP_LAYERS sets each of the LAYERS values from colour() or lone_band().
#include "common/noise.glsl"
#include "sensor/blur.glsl"
uniform sampler2D incident;
uniform float saturation, flare, noise_level, inverse_gamma, contrast;
uniform uvec4 noise_keys;
noperspective in vec4 u, v, gain;  // for each band
layout(location = 0) out vec4 values[LAYERS];

vec4 exposed(int band) {
    return blurred(incident, vec2(u[band], v[band])) * gain + flare;
}

// Photon noise grows with the root of the signal, over a floor of read noise.
vec3 noisy(vec3 signal, int band) {
    uint bits = hash(ivec2(gl_FragCoord.xy), noise_keys[band]);
    vec3 bell = 1.22 * (unpack(bits).rgb + unpack(bits * 0x9e3779b1u).abg);
    return signal + bell * noise_level * sqrt(max(signal, 0.0) * 5.0 + 0.1);
}

vec3 steepen(vec3 x, float amount) {
    return x + amount * x * (1.0 - x) * (2.0 * x - 1.0);
}

// The S-curve has a shoulder that rolls highlights off, and a toe that deepens shadows.
vec3 toned(vec3 signal) {
#ifdef LINEAR
    return signal;
#else
    signal = max(signal, 1e-7);
    float curve = min(contrast, 1.0);
    signal = mix(signal, 1.3 * signal / (1.0 + 1.1 * signal), curve);
    vec3 coded = min(pow(signal, vec3(inverse_gamma)), 1.0);
    return steepen(steepen(coded, curve), contrast - curve);
#endif
}

vec4 colour() {
    vec3 signal = noisy(exposed(0).rgb, 0);
    return vec4(toned(mix(vec3(dot(signal, vec3(0.25, 0.65, 0.1))), signal, saturation)), 1.0);
}

vec4 lone_band(int band) {
    return vec4(toned(noisy(vec3(exposed(band)[band]), band)).r);
}

void main() {
    DEVELOP_LAYERS
}
