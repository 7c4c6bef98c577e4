#include "web/api/api.hpp"
