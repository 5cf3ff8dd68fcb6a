// The network's tables against the results that a release stored.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

extern "C" {
#include "results/network.h"
#include "results/reader.h"
}

namespace
{

void expect_all_of(json_t *stored, json_t *again, const std::string &path)
{
    for (void *at = json_object_iter(stored); at; at = json_object_iter_next(stored, at)) {
        const char *key = json_object_iter_key(at);
        expect_all_of(json_object_iter_value(at), json_object_get(again, key), path + "." + key);
    }
    for (size_t i = 0; i < json_array_size(stored); i++)
        expect_all_of(json_array_get(stored, i), json_array_get(again, i), path + "[]");
    EXPECT_TRUE(json_is_object(stored) || json_is_array(stored) || json_equal(stored, again)) << path;
}

TEST(NetworkTables, HoldEveryValueOfAReleasedResult)
{
    std::set<std::string> filled;
    for (const auto &file : std::filesystem::recursive_directory_iterator(TEST_DATA "/released")) {
        if (file.path().extension() != ".json")
            continue;
        json_t *stored = json_load_file(file.path().c_str(), 0, nullptr), *again = json_object();
        for (const schema *const *each = network_schemas; *each; each++) {
            table rows = table_load(*each, stored);
            table_store(&rows, again);
            if (rows.count > 0)
                filled.insert((*each)->key);
            table_free(&rows);
        }
        for (const schema *const *each = network_schemas; *each; each++)
            if (json_t *section = result_at(stored, (*each)->key))
                expect_all_of(section, result_at(again, (*each)->key), (*each)->key);
        json_decref(stored);
        json_decref(again);
    }
    for (const char *key :
         {"latency", "p2p", "link_classes", "sweep", "halo", "collectives", "rma", "noise.ranks"})
        EXPECT_EQ(filled.count(key), 1U) << key;
}

} // namespace
