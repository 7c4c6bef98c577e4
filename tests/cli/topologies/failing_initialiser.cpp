// Also compiled with other ABIs: an error about those shows that no code ran before the check.
#include <bora/entry_point.hpp>

[[maybe_unused]] static const int kLicence = []() -> int { throw std::runtime_error{"no licence"}; }();

BORA_TOPOLOGY(builder, config, args) {}
