// Signal processing: least-mean-squares linear prediction on each channel, with a circular delay line.
#include "prelude.h"

constexpr int Taps = 16;

KERNEL __launch_bounds__(1024)
    adaptive_filter(const float *samples, float *residuals, float rate, int length, int channels) {
  int channel = global_index();
  if (channel >= channels)
    return;
  float weights[Taps] = {}, history[Taps] = {};
  for (int t = 0; t < length; t++) {
    float prediction = 0;
    for (int k = 0; k < Taps; k++)
      prediction = fmaf(weights[k], history[(t + k) % Taps], prediction);
    float sample = samples[t * channels + channel], error = sample - prediction;
    for (int k = 0; k < Taps; k++)
      weights[k] = fmaf(rate * error, history[(t + k) % Taps], weights[k]);
    history[t % Taps] = sample;
    residuals[t * channels + channel] = error;
  }
}
