// Tables: one description of a row serves the JSON, the text and the reader.
#include <cmath>
#include <gtest/gtest.h>

extern "C" {
#include "judge/sample_schema.h"
#include "render/text.h"
}

namespace
{

sample rows[] = {
    {"n1", nullptr, 7, {16, 24, 32}, 1LL << 60, 8, 12.5, 0.25, {1, 2}, false, SAMPLE_SOUND},
    {"n\x1b", "why", 9, {16, 16, 16}, 5, 1 << 20, NAN, NAN, {3, NAN}, true, SAMPLE_SLOW},
};
const table both = {&sample_schema, 2, rows};

std::string dump(const json_t *tree)
{
    std::string text(json_dumpb(tree, nullptr, 0, JSON_COMPACT), ' ');
    json_dumpb(tree, text.data(), text.size(), JSON_COMPACT);
    return text;
}

std::string stored(std::initializer_list<table> parts)
{
    json_t *result = json_object();
    for (const table &part : parts)
        table_store(&part, result);
    std::string text = dump(result);
    json_decref(result);
    return text;
}

std::string printed(const table &shown)
{
    testing::internal::CaptureStdout();
    table_print(stdout, &shown);
    return testing::internal::GetCapturedStdout();
}

TEST(Table, IsStoredWithoutTheCellsThatAreNotPresent)
{
    EXPECT_EQ(stored({both, {&sample_rank_schema, 2, rows}}),
              R"({"survey":{"samples":[{"host":"n1","local":[16,24,32],"rows":1152921504606846976,"bytes":8,)"
              R"("rate":{"mean":12.5,"error":0.25},"range":[1.0,2.0],"state":"sound","rank":7},)"
              R"({"host":"n\u001B","local":[16,16,16],"rows":5,"bytes":1048576,"rate":{"mean":null},)"
              R"("range":[3.0,null],"state":"slow","late":true,"note":"why","rank":9}]}})");
}

TEST(Table, IsLoadedAsItWasStored)
{
    json_t *result = json_loads(stored({both}).c_str(), JSON_DECODE_INT_AS_REAL, nullptr);
    table loaded = table_load(&sample_schema, result);
    EXPECT_EQ(stored({loaded}), stored({both}));
    table_free(&loaded);
    json_decref(result);
}

TEST(Table, TakesWhatACellCannotHoldForUnknown)
{
    json_t *result =
        json_loads(R"({"survey": {"samples": [{"host": "far too long", "local": [1e30], "rows": "x",
        "bytes": -4, "rate": 3, "state": "new", "note": 1}, 5]}})",
                   0, nullptr);
    table loaded = table_load(&sample_schema, result);
    ASSERT_EQ(loaded.count, 2);
    EXPECT_EQ(stored({{&sample_schema, 1, loaded.rows}}),
              R"({"survey":{"samples":[{"host":"far too","local":[-1,-1,-1],"rows":-1,"bytes":0,)"
              R"("rate":{"mean":null},"range":[null,null],"state":""}]}})");
    table_free(&loaded);
    json_decref(result);
}

TEST(Table, IsPrintedInColumnsAsWideAsTheyNeed)
{
    EXPECT_EQ(printed(both), " host      size    bytes  rate(GB/s)    err  state        note\n"
                             " n1    16x24x32        8       12.50  0.250  sound\n"
                             " n?    16x16x16  1048576                     slow   late  why\n");
    EXPECT_EQ(printed({&sample_schema, 1, rows}), " host      size  bytes  rate(GB/s)    err  state\n"
                                                  " n1    16x24x32      8       12.50  0.250  sound\n");
    EXPECT_EQ(printed({&sample_schema, 0, nullptr}), "");
}

} // namespace
