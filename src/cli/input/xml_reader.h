#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/part.h"

struct XML_ParserStruct;

namespace zipper::cli {

// Steps through an XML document, which Expat parses a chunk at a time. Names come without their prefixes.
class XmlReader {
 public:
  enum class Step { kOpen, kClose, kText };

  // Starts at the root element, whose depth is 1. `name` is for messages.
  XmlReader(std::unique_ptr<ByteSource> source, std::string name);

  // Each moves on within the element at `depth`, and is false at its end: by one step, to the next element at any
  // level, or to the next that is its child.
  bool step(std::size_t depth);
  bool next_descendant(std::size_t depth);
  bool next_child(std::size_t depth);

  // Moves to the end of this element.
  void skip();
  // The same, and appends the element's text.
  void read_text(std::string& out);

  // Reads to the end of the source, which verifies its checksum.
  void finish();

  [[nodiscard]] Step kind() const { return events_[current_].kind; }
  [[nodiscard]] std::size_t depth() const { return events_[current_].depth; }

  // The results of these are valid until the reader moves.
  [[nodiscard]] std::string_view name() const { return view(events_[current_].first); }
  [[nodiscard]] std::string_view text() const { return name(); }
  // Empty if the element lacks it. Of several that differ in their prefixes, this is the first, unless one is `wanted`.
  [[nodiscard]] std::string_view attribute(std::string_view name, std::string_view wanted = {}) const;

  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

 private:
  // Its strings are its name or text, and then each attribute's name and value.
  struct Event {
    Step kind;
    std::size_t depth;
    std::size_t first;
    std::size_t end;
  };

  static void on_open(void* self, const char* name, const char** attributes);
  static void on_close(void* self, const char* name);
  static void on_text(void* self, const char* text, int size);
  void keep(std::string_view text);
  bool parse_chunk();
  void advance();
  [[nodiscard]] std::string_view view(std::size_t string) const {
    return {strings_.data() + starts_[string], starts_[string + 1] - starts_[string]};
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::vector<Event> events_;  // Of one chunk.
  std::size_t current_ = 0;
  std::string strings_;
  std::vector<std::size_t> starts_;
  std::size_t open_elements_ = 0;
  std::size_t bytes_read_ = 0;
  bool at_end_ = false;
};

// Refuses a cell's text that would grow past its limit.
void append_bounded(std::string& out, std::string_view text);

}  // namespace zipper::cli
