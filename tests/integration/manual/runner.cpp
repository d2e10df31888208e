#include <iostream>
#include <map>
#include <set>
#include <string_view>

#include "runner.hpp"

namespace manual {
namespace {

struct Page {
  std::vector<void (*)()> blocks;
  int results = 0;
};

std::map<std::string, Page>& pages() {
  static std::map<std::string, Page> all;
  return all;
}

std::set<std::string> reached;
bool failed = false;

// A comment has one line, so line breaks and the padding of columns become single spaces.
std::string on_one_line(const std::string& text) {
  std::string line;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (!line.empty() && line.back() != '[' && word.front() != ']') {
      line += ' ';
    }
    line += word;
  }
  return line;
}

// In a stated result, "..." stands for any text.
bool matches(std::string_view printed, std::string_view stated) {
  const std::size_t gap = stated.find("...");
  if (gap == std::string_view::npos) {
    return printed == stated;
  }
  if (!printed.starts_with(stated.substr(0, gap))) {
    return false;
  }
  for (std::size_t rest = gap; rest <= printed.size(); ++rest) {
    if (matches(printed.substr(rest), stated.substr(gap + 3))) {
      return true;
    }
  }
  return false;
}

int run(const Page& page) {
  for (const auto block : page.blocks) {
    std::cout.copyfmt(std::ostringstream());
    block();
  }
  if (std::ssize(reached) != page.results) {
    std::cerr << "\nThe page states " << page.results << " results, and " << reached.size()
              << " were printed\n";
    return 1;
  }
  return failed ? 1 : 0;
}

}  // namespace

bool add_page(const std::string& path, const std::vector<void (*)()>& blocks, int results) {
  return pages().emplace(path, Page{blocks, results}).second;
}

Printed::Printed(const char* page, int line, const char* stated)
    : location_(std::string(page) + ':' + std::to_string(line)), stated_(stated) {
  text_.copyfmt(std::cout);
}

Printed::~Printed() {  // NOLINT(bugprone-exception-escape)
  std::cout.copyfmt(text_);
  reached.insert(location_);
  const std::string printed = on_one_line(text_.str());
  if (!matches(printed, on_one_line(stated_))) {
    failed = true;
    std::cerr << '\n'
              << location_ << ": the page says: " << stated_ << '\n'
              << location_ << ": but it prints: " << printed << '\n';
  }
}

}  // namespace manual

int main(int count, char** arguments) {
  if (count != 2 || !manual::pages().contains(arguments[1])) {
    std::cerr << "usage: manual PAGE, such as docs/guide/tutorial.md\n";
    return 2;
  }
  return manual::run(manual::pages().at(arguments[1]));
}
