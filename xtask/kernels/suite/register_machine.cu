// Interpreter: a superoptimiser scores a different straight-line program in each thread against test vectors.
#include "prelude.h"

constexpr int Registers = 8, MaxLength = 16;

KERNEL __launch_bounds__(256)
    register_machine(const u16 *programs, const uint4 *tests, u32 *errors, int length, int test_count, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u16 program[MaxLength];
  for (int pc = 0; pc < length; pc++)
    program[pc] = programs[pc * count + i];
  u32 error = 0;
  for (int t = 0; t < test_count; t++) {
    uint4 test = tests[t];
    u32 registers[Registers] = {test.x, test.y, test.z, 0, 1, 2, 31, 0xffffffff};
    for (int pc = 0; pc < length; pc++) {
      u32 word = program[pc], a = registers[word >> 3 & 7], b = registers[word >> 6 & 7], result;
      switch (word >> 9 & 7) {
      case 0:
        result = a + b;
        break;
      case 1:
        result = a - b;
        break;
      case 2:
        result = a * b;
        break;
      case 3:
        result = a & b;
        break;
      case 4:
        result = a | b;
        break;
      case 5:
        result = a ^ b;
        break;
      case 6:
        result = a << (b & 31);
        break;
      default:
        result = a >> (b & 31);
      }
      registers[word & 7] = result;
    }
    error += (registers[0] ^ test.w) >> 8;
  }
  errors[i] = error;
}
