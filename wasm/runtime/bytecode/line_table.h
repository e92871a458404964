// Reads and writes a code object's co_linetable, which holds the source position of each instruction.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace pyfence::runtime {

// As in CPython, lines start at 1, and columns are UTF-8 byte offsets from 0.
struct Position {
  int line = 0, endLine = 0, column = 0, endColumn = 0;
};

class LineTableReader {
 public:
  LineTableReader(std::string_view table, int firstLine) : remaining_(table), line_(firstLine) {}

  // `offset` is in code units, and must not decrease between calls.
  std::optional<Position> readPosition(int offset);

 private:
  std::optional<Position> readEntry(int form);
  int readByte();
  int readVarint();
  int readSignedVarint();

  std::string_view remaining_;
  int line_;
  int end_ = 0;
  std::optional<Position> position_;
};

class LineTableWriter {
 public:
  explicit LineTableWriter(int firstLine) : line_(firstLine) {}

  void addEntry(const std::optional<Position>& position, int units);
  std::string takeTable() && { return std::move(table_); }

 private:
  void writeVarint(int value);

  std::string table_;
  int line_;
};

}  // namespace pyfence::runtime
