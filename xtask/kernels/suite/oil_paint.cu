// Image stencil: paints each pixel with the mean colour of the commonest brightness around it.
#include "prelude.h"

constexpr int Levels = 16;

KERNEL __launch_bounds__(128) oil_paint(const u32 *image, u32 *painted, int width, int height, int radius) {
  int x = global_x(), y = global_y();
  if (x >= width || y >= height)
    return;
  int pixels[Levels] = {}, reds[Levels] = {}, greens[Levels] = {}, blues[Levels] = {};
  for (int row = max(y - radius, 0); row <= min(y + radius, height - 1); row++)
    for (int column = max(x - radius, 0); column <= min(x + radius, width - 1); column++) {
      u32 pixel = image[row * width + column];
      int red = pixel & 255, green = pixel >> 8 & 255, blue = pixel >> 16 & 255;
      int level = (red + green + blue) * Levels / 768;
      pixels[level]++;
      reds[level] += red;
      greens[level] += green;
      blues[level] += blue;
    }
  int mode = 0;
  for (int level = 1; level < Levels; level++)
    if (pixels[level] > pixels[mode])
      mode = level;
  int size = pixels[mode];
  painted[y * width + x] = reds[mode] / size | greens[mode] / size << 8 | blues[mode] / size << 16;
}
