#ifdef NEAR_GROUND
uniform sampler2D ground_depth;
#endif

// `depth` is as the depth buffer has it. What lies on the ground gets the benefit of the doubt.
void hide_behind_ground(float depth) {
#ifdef NEAR_GROUND
    if ((1.0 - depth) * 1.003 < 1.0 - texelFetch(ground_depth, ivec2(gl_FragCoord.xy), 0).r) discard;
#endif
}
