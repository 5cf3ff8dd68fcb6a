// Reads JSON in tests. Asking for something absent or of another type throws, which fails the test.
#pragma once

#include <memory>
#include <string>
#include <vector>

struct json_t;

class Json
{
public:
    static Json load(const std::string &path);

    bool has(const std::string &key) const;
    Json operator[](const std::string &key) const;
    std::vector<Json> items() const;
    std::vector<double> numbers() const;
    double number() const;
    bool boolean() const;
    std::string text() const;

private:
    explicit Json(json_t *owned);
    std::shared_ptr<json_t> value;
};
