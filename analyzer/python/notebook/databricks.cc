#include "analyzer/python/notebook/databricks.h"

#include <algorithm>
#include <utility>

#include "analyzer/words.h"

namespace importgate::notebook {

DatabricksSource::DatabricksSource(std::string_view text) {
  constexpr std::string_view kMagic = "# MAGIC ";
  bool is_between_cells = true;
  for (const std::string_view line : split(text, '\n')) {
    const bool is_magic = line.starts_with(kMagic) || line == "# MAGIC";
    const std::size_t margin = is_magic ? std::min(kMagic.size(), line.size()) : 0;
    margins_.push_back(static_cast<std::uint32_t>(margin));
    if (margins_.size() == 1 || line.starts_with("# COMMAND ----------")) {
      is_between_cells = true;
      continue;
    }
    if (is_between_cells && (line.empty() || line.starts_with("# DBTITLE "))) continue;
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
