uniform vec4 haze_light;     // of the sky at the horizon
uniform float haze_density;  // per metre
uniform float horizon;       // metres to where the field meets the sky

// The share of a point's light that gives way to the haze's own.
float haze_over(float metres) {
#ifdef HAZE
    return 1.0 - exp(-haze_density * min(metres, horizon));
#else
    return 0.0;
#endif
}
