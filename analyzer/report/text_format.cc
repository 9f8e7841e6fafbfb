#include "analyzer/report/text_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "analyzer/report/excerpt.h"
#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

// The parameters of ANSI escape sequences.
constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kBlue = "1;34";
constexpr std::string_view kCyan = "1;36";

std::string paint(std::string_view text, std::string_view style, Colour colour) {
  return colour == Colour::on ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string heading(const FileReport& file, const Finding& finding, Colour colour) {
  const std::string label = finding.decision == Decision::skipped
                                ? paint(finding.rule + " (skipped)", kYellow, colour)
                                : paint(finding.rule, kRed, colour);
  return fmt::format("{}:{}:{}: {}: {}\n", paint(escape_controls(file.path), kBold, colour),
                     finding.line, finding.column, label, escape_controls(finding.message));
}

std::string refusal_body(const Finding& finding, ExcerptCutter& cutter, Colour colour) {
  const std::string number = std::to_string(finding.line);
  const std::string margin(number.size(), ' ');
  std::string body;
  if (const std::optional<Excerpt> excerpt = cutter.cut(finding)) {
    body = fmt::format("{0}\n{1} {2}\n{0} {3}{4}\n", paint(margin + " |", kBlue, colour),
                       paint(number + " |", kBlue, colour), excerpt->text,
                       std::string(excerpt->indent, ' '),
                       paint(std::string(excerpt->width, '^'), kRed, colour));
  }
  if (!finding.help.empty()) {
    body += fmt::format("{} {} {}\n", margin, paint("= help:", kCyan, colour),
                        escape_controls(finding.help));
  }
  return body;
}

std::string effects_line(const FileReport& file, Colour colour) {
  if (file.effects.empty()) return {};
  std::map<Effect, std::vector<std::uint32_t>> lines_of;
  for (const EffectSite& site : file.effects) lines_of[site.effect].push_back(site.line);
  std::string text =
      fmt::format("{}: likely effects:", paint(escape_controls(file.path), kBold, colour));
  for (const auto& [effect, lines] : lines_of) {
    text += fmt::format(" {} (line{} {}),", name_of(effect), lines.size() == 1 ? "" : "s",
                        fmt::join(lines, ", "));
  }
  text.back() = '\n';
  return text;
}

std::string summary(const Report& report, Colour colour) {
  if (report.files.empty()) return "No files to check.\n";
  std::map<Verdict, std::size_t> files;
  for (const FileReport& file : report.files) ++files[file.verdict];
  std::string text =
      fmt::format("Checked {} against policy `{}`:", counted(report.files.size(), "file"),
                  escape_controls(report.policy_name));
  for (const auto& [verdict, count] : files) {
    text += fmt::format(" {},", paint(fmt::format("{} {}", count, name_of(verdict)),
                                      verdict == Verdict::allowed ? kGreen : kRed, colour));
  }
  text.back() = '.';
  return text + '\n';
}

}  // namespace

std::string render_refusals(const Report& report, Colour colour) {
  std::string text;
  for (const FileReport& file : report.files) {
    ExcerptCutter cutter(file.text);
    for (const Finding& finding : file.findings) {
      if (finding.decision != Decision::refused) continue;
      text += heading(file, finding, colour);
      text += refusal_body(finding, cutter, colour);
      text += '\n';
    }
  }
  return text;
}

std::string render_text(const Report& report, Colour colour) {
  std::string text = render_refusals(report, colour);
  for (const FileReport& file : report.files) {
    for (const Finding& finding : file.findings) {
      if (finding.decision == Decision::skipped) text += heading(file, finding, colour);
    }
    text += effects_line(file, colour);
  }
  text += summary(report, colour);
  return text;
}

}  // namespace importgate
