// A Databricks notebook, saved as a Python file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/notebook/document.h"
#include "analyzer/report/report.h"

namespace importgate::notebook {

inline constexpr std::string_view kDatabricksHeader = "# Databricks notebook source";

// A cell that is not plain Python is saved with `# MAGIC` before each line.
class DatabricksSource {
 public:
  explicit DatabricksSource(std::string_view text);

  const Document& document() const { return document_; }
  // Turns places in cells into places in the file.
  void place_in_file(FileReport& report) const;

 private:
  Document document_;
  // For each cell, how many lines of the file come before it.
  std::vector<std::uint32_t> lines_before_;
  // For each line of the file, how many characters were taken from its start.
  std::vector<std::uint32_t> margins_;
};

}  // namespace importgate::notebook
