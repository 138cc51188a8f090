// clang --target=wasm32 -nostdlib -Wl,--no-entry -O1 average.c -o average.wasm
#define EXPORT(name) __attribute__((export_name(#name))) name

unsigned EXPORT(average)(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }

static unsigned naive_average(unsigned a, unsigned b) { return (a + b) / 2; }

int EXPORT(law_average_is_between)(unsigned a, unsigned b) {
  return a > b || (a <= average(a, b) && average(a, b) <= b);
}

// Fails where the sum wraps around.
int EXPORT(law_naive_average_agrees)(unsigned a, unsigned b) { return naive_average(a, b) == average(a, b); }
