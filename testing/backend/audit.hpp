// Runs every operation of a back end on a model's levels, and compares with the model's plain loops.
#pragma once

#include "backend/model.hpp"

struct Subject {
    const backend *table;
    device *opened;
    row_order order;
    enum rules rules;
};

// The names of the operations whose results differ on any rank. Collective.
std::vector<std::string> audit(const Subject &subject, Model model);
