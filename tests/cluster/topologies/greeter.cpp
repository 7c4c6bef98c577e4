// A plain shared library, which greeted.cpp needs and only the resources provide.
extern "C" const char* greeterWords() {
  return "hello from the library";
}
