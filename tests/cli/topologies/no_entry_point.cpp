// A shared object that has nothing to do with Bora.
extern "C" __attribute__((visibility("default"))) int answer() {
  return 42;
}
