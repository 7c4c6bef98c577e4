#include "monitor/metrics_store.hpp"
