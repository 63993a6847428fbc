// From light to pixel values, for the RGB image (BANDS is rgb) or for one other band (BANDS is its channel).
#include "common/noise.glsl"
#include "sensor/blur.glsl"
uniform sampler2D incident;
uniform float saturation, flare, noise_level, inverse_gamma, contrast;
uniform uint noise_key;
noperspective in vec2 uv;
noperspective in vec4 gain;
out vec4 value;

vec3 steepen(vec3 x, float amount) {
    return x + amount * x * (1.0 - x) * (2.0 * x - 1.0);
}

void main() {
    vec3 signal = vec3((blurred(incident, uv) * gain).BANDS) + flare;

    // Photon noise grows with the root of the signal, over a floor of read noise.
    uint bits = hash(ivec2(gl_FragCoord.xy), noise_key);
    vec3 bell = 1.22 * (unpack(bits).rgb + unpack(bits * 0x9e3779b1u).abg);
    signal += bell * noise_level * sqrt(max(signal, 0.0) * 5.0 + 0.1);

#ifdef COLOUR
    signal = mix(vec3(dot(signal, vec3(0.25, 0.65, 0.1))), signal, saturation);
#endif
#ifdef LINEAR
    value = vec4(signal, 1.0);
#else
    // The S-curve has a shoulder that rolls highlights off, and a toe that deepens shadows.
    signal = max(signal, 1e-7);
    float curve = min(contrast, 1.0);
    signal = mix(signal, 1.3 * signal / (1.0 + 1.1 * signal), curve);
    vec3 coded = min(pow(signal, vec3(inverse_gamma)), 1.0);
    coded = steepen(coded, curve);
    value = vec4(steepen(coded, contrast - curve), 1.0);
#endif
}
