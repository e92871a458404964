// The format is described in CPython's InternalDocs/code_objects.md. An entry starts with a byte 1FFFFLLL, for its form
// and for the number of code units that it covers.
#include "runtime/bytecode/line_table.h"

#include <algorithm>

namespace pyfence::runtime {
namespace {

constexpr int kOneLineForm = 10;
constexpr int kNoColumnsForm = 13;
constexpr int kLongForm = 14;
constexpr int kNoPositionForm = 15;
constexpr int kMaxUnitCount = 8;

}  // namespace

std::optional<Position> LineTableReader::readPosition(int offset) {
  while (end_ <= offset && !remaining_.empty()) {
    const int header = readByte();
    end_ += (header & 7) + 1;
    position_ = readEntry((header >> 3) & 15);
  }
  return position_;
}

std::optional<Position> LineTableReader::readEntry(int form) {
  if (form == kNoPositionForm) return std::nullopt;
  if (form < kOneLineForm) {
    const int packed = readByte();
    const int column = (form << 3) | (packed >> 4);
    return Position{line_, line_, column, column + (packed & 15)};
  }
  line_ += form < kNoColumnsForm ? form - kOneLineForm : readSignedVarint();
  if (form < kNoColumnsForm) return Position{line_, line_, readByte(), readByte()};
  if (form == kNoColumnsForm) return Position{line_, line_};
  return Position{line_, line_ + readVarint(), std::max(readVarint() - 1, 0), std::max(readVarint() - 1, 0)};
}

int LineTableReader::readByte() {
  const auto value = static_cast<unsigned char>(remaining_.front());
  remaining_.remove_prefix(1);
  return value;
}

int LineTableReader::readVarint() {
  int value = 0;
  for (int shift = 0, part = 64; part & 64; shift += 6) {
    part = readByte();
    value |= (part & 63) << shift;
  }
  return value;
}

int LineTableReader::readSignedVarint() {
  const int value = readVarint();
  return value & 1 ? -(value >> 1) : value >> 1;
}

void LineTableWriter::addEntry(const std::optional<Position>& position, int units) {
  for (; units > 0; units -= kMaxUnitCount) {
    const int form = position ? kLongForm : kNoPositionForm;
    table_ += static_cast<char>(0x80 | (form << 3) | (std::min(units, kMaxUnitCount) - 1));
    if (!position) continue;
    const int lineDelta = position->line - std::exchange(line_, position->line);
    writeVarint(lineDelta < 0 ? (-lineDelta << 1) | 1 : lineDelta << 1);
    writeVarint(position->endLine - position->line);
    writeVarint(position->column + 1);
    writeVarint(position->endColumn + 1);
  }
}

void LineTableWriter::writeVarint(int value) {
  for (; value >= 64; value >>= 6) table_ += static_cast<char>(64 | (value & 63));
  table_ += static_cast<char>(value);
}

}  // namespace pyfence::runtime
