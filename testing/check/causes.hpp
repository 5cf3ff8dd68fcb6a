// What a check made of each host.
#pragma once

#include "support/json.hpp"

#include <map>
#include <string>

// Each host that did not pass, with the kinds of its causes.
using Causes = std::map<std::string, std::string>;

// A kind counts once for a host, and a test that was not made is named.
inline Causes causes_in(const Json &result, const std::string &verdict)
{
    Causes found;
    for (const Json &node : result["nodes"].items())
        for (const Json &cause : node["causes"].items()) {
            const std::string word = cause[cause.has("test") ? "test" : "kind"].text(),
                              host = node["host"].text();
            if (node["verdict"].text() == verdict && found[host].find(word) == std::string::npos)
                found[host] += (found[host].empty() ? "" : " ") + word;
        }
    return found;
}
