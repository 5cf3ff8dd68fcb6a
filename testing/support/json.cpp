#include "support/json.hpp"

#include <jansson.h>
#include <stdexcept>

namespace
{

void require(bool condition, const std::string &complaint)
{
    if (!condition)
        throw std::runtime_error("JSON: " + complaint);
}

} // namespace

Json::Json(json_t *owned) : value(owned, json_decref) {}

Json Json::load(const std::string &path)
{
    json_error_t error;
    json_t *root = json_load_file(path.c_str(), 0, &error);
    require(root != nullptr, path + ": " + error.text);
    return Json(root);
}

bool Json::has(const std::string &key) const
{
    return json_object_get(value.get(), key.c_str()) != nullptr;
}

Json Json::operator[](const std::string &key) const
{
    require(has(key), "no key " + key);
    return Json(json_incref(json_object_get(value.get(), key.c_str())));
}

std::vector<Json> Json::items() const
{
    require(json_is_array(value.get()), "not an array");
    std::vector<Json> result;
    for (size_t i = 0; i < json_array_size(value.get()); i++)
        result.push_back(Json(json_incref(json_array_get(value.get(), i))));
    return result;
}

std::vector<double> Json::numbers() const
{
    std::vector<double> result;
    for (const Json &item : items())
        result.push_back(item.number());
    return result;
}

double Json::number() const
{
    require(json_is_number(value.get()), "not a number");
    return json_number_value(value.get());
}

bool Json::boolean() const
{
    require(json_is_boolean(value.get()), "not a boolean");
    return json_is_true(value.get());
}

std::string Json::text() const
{
    require(json_is_string(value.get()), "not a string");
    return json_string_value(value.get());
}
