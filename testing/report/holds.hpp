// A check on text that shows the text when it fails.
#pragma once

#include <gtest/gtest.h>

inline testing::AssertionResult holds(const std::string &text, const std::string &part)
{
    return testing::AssertionResult(text.find(part) != std::string::npos) << part << "\nis not in\n"
                                                                          << text.substr(0, 8000);
}
