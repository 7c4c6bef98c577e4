#include <bora/entry_point.hpp>

void definedNowhere(int);

BORA_TOPOLOGY(builder, config, args) {
  definedNowhere(1);
}
