// g++ -O2 -g -nostdlib -static -fno-asynchronous-unwind-tables -fcf-protection=none -ffile-prefix-map=$PWD=. \
//   -Wl,--build-id=0x0123456789abcdef,-n program.cc -o program.elf
namespace demo {
volatile int sink;
inline __attribute__((always_inline)) void inlined(int value) { sink = value; }
[[noreturn]] __attribute__((noipa)) void leaf(int value) {
  for (;;) inlined(value);
}
}  // namespace demo

extern "C" void _start() { demo::leaf(1); }
