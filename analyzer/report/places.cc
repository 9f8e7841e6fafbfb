#include "analyzer/report/places.h"

#include <algorithm>
#include <utility>

#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

std::string place(const std::string& path, std::uint32_t cell, std::uint32_t line) {
  std::string text = escape_controls(path);
  if (cell > 0) text += ":cell " + std::to_string(cell);
  if (line > 0) text += ':' + std::to_string(line);
  return text;
}

}  // namespace

std::string place_of(const FileReport& file, const Finding& finding) {
  return place(file.path, finding.cell, finding.line) + ':' + std::to_string(finding.column);
}

std::string place_of(const Notice& notice) {
  return place(notice.path, notice.cell, notice.line);
}

std::vector<Notice> all_notices(const Report& report) {
  std::vector<Notice> notices;
  for (const FileReport& file : report.files) {
    for (const Notice& notice : file.notices) {
      notices.push_back(notice);
      notices.back().path = file.path;
    }
  }
  notices.insert(notices.end(), report.notices.begin(), report.notices.end());
  return notices;
}

std::vector<EffectSite> effects_in_order(const FileReport& file) {
  std::vector<EffectSite> sites = file.effects;
  std::ranges::sort(sites, {}, [](const EffectSite& site) { return std::pair(site.cell, site); });
  return sites;
}

}  // namespace importgate
