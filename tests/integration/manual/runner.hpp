// Runs the blocks of a page, and compares what they print with what the page says.
#pragma once

#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace manual {

/// Makes a page known by its path. Its blocks state `results` results, and must reach them all.
bool add_page(const std::string& path, const std::vector<void (*)()>& blocks, int results);

/// Stands for std::cout in a statement whose comment says what it prints.
class Printed {
 public:
  Printed(const char* page, int line, const char* stated);
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;
  ~Printed();

  std::ostream& stream() { return text_; }

 private:
  std::string location_;
  std::string stated_;
  std::ostringstream text_;
};

}  // namespace manual
