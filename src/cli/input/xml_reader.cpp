#include "cli/input/xml_reader.h"

#include <expat.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <utility>

#include "cli/errors.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

constexpr int kChunkBytes = 32 << 10;

// Expat keeps a whole tag, every open element and every distinct name. One limit on its memory bounds them all.
constexpr std::size_t kMaxParserMebibytes = 8;
std::atomic<std::size_t> parser_bytes;

void* reallocate(void* block, std::size_t size) {
  const std::size_t before = malloc_usable_size(block);
  if (parser_bytes - before + size > kMaxParserMebibytes << 20U) return nullptr;
  void* moved = std::realloc(block, size == 0 ? 1 : size);
  if (moved != nullptr) parser_bytes += malloc_usable_size(moved) - before;
  return moved;
}

void release(void* block) {
  parser_bytes -= malloc_usable_size(block);
  std::free(block);
}

constexpr XML_Memory_Handling_Suite kMemory{[](std::size_t size) { return reallocate(nullptr, size); }, reallocate,
                                            release};

std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

XmlReader::XmlReader(std::unique_ptr<ByteSource> source, std::string name)
    : source_(std::move(source)),
      name_(std::move(name)),
      parser_(XML_ParserCreate_MM(nullptr, &kMemory, nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), on_open, on_close);
  XML_SetCharacterDataHandler(parser_.get(), on_text);
  // No workbook declares entities, which could make a small text a huge one.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
    XML_StopParser(static_cast<XmlReader*>(self)->parser_.get(), XML_FALSE);
  });
  advance();
}

void XmlReader::keep(std::string_view text) {
  strings_ += text;
  starts_.push_back(strings_.size());
}

void XmlReader::on_open(void* self, const char* name, const char** attributes) {
  auto& reader = *static_cast<XmlReader*>(self);
  const std::size_t first = reader.starts_.size() - 1;
  reader.keep(without_prefix(name));
  for (; *attributes != nullptr; attributes += 2) {
    if (std::string_view(attributes[0]).starts_with("xmlns")) continue;
    reader.keep(without_prefix(attributes[0]));
    reader.keep(attributes[1]);
  }
  reader.events_.push_back({Step::kOpen, ++reader.open_elements_, first, reader.starts_.size() - 1});
}

void XmlReader::on_close(void* self, const char* /*name*/) {
  auto& reader = *static_cast<XmlReader*>(self);
  reader.events_.push_back({Step::kClose, reader.open_elements_--, 0, 0});
}

void XmlReader::on_text(void* self, const char* text, int size) {
  auto& reader = *static_cast<XmlReader*>(self);
  reader.events_.push_back({Step::kText, reader.open_elements_, reader.starts_.size() - 1, 0});
  reader.keep({text, static_cast<std::size_t>(size)});
}

bool XmlReader::parse_chunk() {
  if (at_end_) return false;
  events_.clear();
  strings_.clear();
  starts_.assign(1, 0);
  current_ = 0;
  if (auto* buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), kChunkBytes))) {
    const std::size_t size = read_fully(*source_, {buffer, kChunkBytes});
    bytes_read_ += size;
    at_end_ = size < kChunkBytes;
    if (XML_ParseBuffer(parser_.get(), static_cast<int>(size), at_end_ ? 1 : 0) == XML_STATUS_OK) return true;
  }
  const XML_Error error = XML_GetErrorCode(parser_.get());
  if (error == XML_ERROR_NO_MEMORY) {
    throw Refusal(
        printable(name_) + " has tags that need more than the limit of " + std::to_string(kMaxParserMebibytes) + " MiB",
        sqlstate::kPastLimit);
  }
  throw Refusal("the workbook is damaged or encrypted: " + printable(name_) + ": " +
                (error == XML_ERROR_ABORTED ? "it declares a document type" : XML_ErrorString(error)));
}

void XmlReader::advance() {
  for (++current_; current_ >= events_.size();) {
    if (!parse_chunk()) throw std::logic_error("read past the end of " + name_);
  }
}

bool XmlReader::step(std::size_t depth) {
  advance();
  return kind() != Step::kClose || this->depth() > depth;
}

bool XmlReader::next_descendant(std::size_t depth) {
  while (step(depth)) {
    if (kind() == Step::kOpen) return true;
  }
  return false;
}

bool XmlReader::next_child(std::size_t depth) {
  while (next_descendant(depth)) {
    if (this->depth() == depth + 1) return true;
  }
  return false;
}

void XmlReader::skip() {
  for (const std::size_t own = depth(); step(own);) {
  }
}

void XmlReader::read_text(std::string& out) {
  for (const std::size_t own = depth(); step(own);) {
    if (kind() == Step::kText) append_bounded(out, text());
  }
}

void XmlReader::finish() {
  while (parse_chunk()) {
  }
}

std::string_view XmlReader::attribute(std::string_view name, std::string_view wanted) const {
  std::string_view found;
  for (std::size_t string = events_[current_].first + 1; string < events_[current_].end; string += 2) {
    if (view(string) == name && (found.empty() || view(string + 1) == wanted)) found = view(string + 1);
  }
  return found;
}

void append_bounded(std::string& out, std::string_view text) {
  if (out.size() + text.size() > kMaxCellMebibytes << 20U) {
    throw Refusal("a cell is longer than the limit of " + std::to_string(kMaxCellMebibytes) + " MiB",
                  sqlstate::kPastLimit);
  }
  out += text;
}

}  // namespace zipper::cli
