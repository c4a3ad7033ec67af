// A C program gets the same results with the plugin as with the header's fallback.
// RUN: %clang -std=c99 -pedantic -Werror -O0 -fpass-plugin=%plugin -I %root/cpp/include %s -o %t && %t
// RUN: %clang -O2 -fpass-plugin=%plugin -I %root/cpp/include %s -o %t && %t
// RUN: %clang -O2 -DSCRATCH_NO_PLUGIN -I %root/cpp/include %s -o %t && %t
#include <scratch.h>

int main(int count, char **arguments) {
  SCRATCH_PAD(int, squares, 3, 5);
  SCRATCH_PAD(char *, names, 2);
  for (int i = 0; i < 15; ++i)
    squares[i / 5][i % 5] = i * i;
  names[count] = arguments[0];
  return squares[count][count + 1] != 49 || names[1] != arguments[0];
}
