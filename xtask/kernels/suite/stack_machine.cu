// Interpreter: sums an ensemble of evolved postfix programs over each data row. All lanes run the same program.
#include "prelude.h"

constexpr int Features = 8, MaxDepth = 16;
enum Opcode : u32 { Feature, Constant, Add, Subtract, Multiply, Minimum, Maximum, Emit };
struct alignas(8) Instruction {
  Opcode opcode;
  union {
    int feature;
    float constant;
  };
};

KERNEL __launch_bounds__(256)
    stack_machine(const Instruction *code, const float *rows, float *predictions, int code_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float features[Features], stack[MaxDepth], sum = 0;
  for (int f = 0; f < Features; f++)
    features[f] = rows[f * count + i];
  int depth = 0;
  for (int pc = 0; pc < code_length; pc++) {
    Instruction instruction = code[pc];
    if (instruction.opcode == Feature) {
      stack[depth++] = features[instruction.feature];
    } else if (instruction.opcode == Constant) {
      stack[depth++] = instruction.constant;
    } else if (instruction.opcode == Emit) {
      sum += stack[--depth];
    } else {
      float right = stack[--depth], &left = stack[depth - 1];
      switch (instruction.opcode) {
      case Add:
        left += right;
        break;
      case Subtract:
        left -= right;
        break;
      case Multiply:
        left *= right;
        break;
      case Minimum:
        left = fminf(left, right);
        break;
      default:
        left = fmaxf(left, right);
      }
    }
  }
  predictions[i] = sum;
}

#ifdef SETUP
// Programs of 16 leaves, 15 operators and an Emit.
KERNEL setup(Instruction *code, const float *, float *, int code_length, int) {
  if (global_index() >= code_length / 32)
    return;
  Instruction *next = code + global_index() * 32;
  Random random = thread_random();
  for (int leaves = 16, depth = 0; leaves > 0 || depth > 1; next++) {
    if (depth >= 2 && (leaves == 0 || random.below(2))) {
      next->opcode = Opcode(Add + random.below(5));
      depth--;
      continue;
    }
    if (random.below(4))
      next->opcode = Feature, next->feature = random.below(Features);
    else
      next->opcode = Constant, next->constant = random.unit();
    leaves--, depth++;
  }
  next->opcode = Emit;
}
#endif
