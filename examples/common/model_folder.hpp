// Reads the settings and the weights of a Hugging Face model, as examples/download.py saves them.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include <ndfuse/safetensors.hpp>

#include "files.hpp"
#include "weights.hpp"

namespace examples {

// One of the model's JSON files.
class Settings {
 public:
  explicit Settings(const std::filesystem::path& path)
      : name_(std::string("'").append(path.string()).append("'")),
        values_(nlohmann::json::parse(open_file(path), nullptr, false)) {
    if (!values_.is_object()) {
      throw std::runtime_error(name_ + " is not a JSON object");
    }
  }

  [[nodiscard]] const nlohmann::json& values() const { return values_; }

  template <class T>
  [[nodiscard]] T get(const std::string& key) const {
    try {
      return values_.at(key).get<T>();
    } catch (const nlohmann::json::exception&) {
      throw std::runtime_error(name_ + " has no valid " + key);
    }
  }

  template <class T>
  [[nodiscard]] T positive(const std::string& key) const {
    const auto value = values_.find(key);
    if (value == values_.end() || !value->is_number() || !(value->get<T>() > 0)) {
      throw std::runtime_error(name_ + " needs a positive number for " + key);
    }
    return value->get<T>();
  }

  // A setting that is left out or null has the value that is wanted.
  void require(const std::string& key, const nlohmann::json& wanted) const {
    if (values_.contains(key) && !values_[key].is_null() && values_[key] != wanted) {
      throw std::runtime_error(name_ + " has " + key + " = " + values_[key].dump() + ", and only " +
                               wanted.dump() + " is supported");
    }
  }

 private:
  std::string name_;
  nlohmann::json values_;
};

// The network's settings. Throws unless the folder holds a model of the given type.
inline Settings read_config(const std::filesystem::path& folder, const std::string& model_type) {
  if (!std::filesystem::exists(folder / "config.json")) {
    throw std::runtime_error("there is no model in '" + folder.string() +
                             "'; examples/download.py fetches one");
  }
  Settings config(folder / "config.json");
  config.require("model_type", model_type);
  return config;
}

// Each tensor is read when it is asked for.
inline ReadTensor open_weights(const std::filesystem::path& folder) {
  return [archive = nd::load_safetensors(folder / "model.safetensors")](const std::string& name) {
    return archive.at(name).as<float>();
  };
}

}  // namespace examples
