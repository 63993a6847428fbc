// Each pass finds the lowest id over the last one's, among the plants hidden at a pixel. The blend takes the least.
uniform sampler2D ids;  // by the number of a card or an impostor
uniform sampler2D shown_ids, last_ids;
layout(location = 0) out vec4 hidden;

void peel(int number) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float id = texelFetch(ids, ivec2(number & 1023, number >> 10), 0).r;
    if (id <= texelFetch(last_ids, pixel, 0).r || id == texelFetch(shown_ids, pixel, 0).r) discard;
    hidden = vec4(id);
}
