#include "analyzer/python/notebook/databricks.h"

#include <algorithm>
#include <utility>

#include "analyzer/words.h"

namespace importgate::notebook {
namespace {

bool separates_cells(std::string_view comment) {
  const std::size_t stars = comment.find(" **********");
  return comment.starts_with("COMMAND ----------") ||
         (stars != std::string_view::npos &&
          is_one_of(comment.substr(0, comment.find(' ')), "CELL MARKDOWN METADATA PARAMETERS"));
}

}  // namespace

std::string_view comment_mark_of(std::string_view text) {
  for (const std::string_view mark : {"# ", "-- ", "// "}) {
    if (!text.starts_with(mark)) continue;
    for (const std::string_view header : {"Databricks notebook source", "Fabric notebook source",
                                          "Synapse Analytics notebook source"}) {
      if (text.substr(mark.size()).starts_with(header)) return mark;
    }
  }
  return {};
}

DatabricksSource::DatabricksSource(std::string_view text, std::string_view language) {
  constexpr std::string_view kMagic = "MAGIC ";
  const std::string_view mark = comment_mark_of(text);
  document_.language = language;
  bool is_between_cells = true;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view comment = line.starts_with(mark) ? line.substr(mark.size()) : "";
    const bool is_magic = comment.starts_with(kMagic) || comment == "MAGIC";
    const std::size_t margin = is_magic ? std::min(mark.size() + kMagic.size(), line.size()) : 0;
    margins_.push_back(static_cast<std::uint32_t>(margin));
    if (margins_.size() == 1 || separates_cells(comment)) {
      is_between_cells = true;
      continue;
    }
    if (is_between_cells && (line.empty() || comment.starts_with("DBTITLE "))) continue;
    if (std::exchange(is_between_cells, false)) {
      document_.cells.emplace_back();
      lines_before_.push_back(static_cast<std::uint32_t>(margins_.size() - 1));
    }
    document_.cells.back().append(line.substr(margin)).push_back('\n');
  }
  document_.cell_languages.resize(document_.cells.size());
}

void DatabricksSource::place_in_file(FileReport& report) const {
  const auto move_line = [&](std::uint32_t cell, std::uint32_t& line) {
    if (cell > 0) line += lines_before_.at(cell - 1);
    return line > 0 && line <= margins_.size() ? margins_[line - 1] : 0;
  };
  for (Finding& finding : report.findings) {
    finding.column += move_line(finding.cell, finding.line);
    finding.end_column += move_line(std::exchange(finding.cell, 0), finding.end_line);
  }
  for (EffectSite& site : report.effects) move_line(std::exchange(site.cell, 0), site.line);
  for (Notice& notice : report.notices) move_line(std::exchange(notice.cell, 0), notice.line);
  report.cells.clear();
}

}  // namespace importgate::notebook
