// The calls that move files into and out of a session.
#include <fmt/format.h>

#include <algorithm>

#include "gate/admit.h"
#include "gate/session/session.h"
#include "gate/units.h"

namespace importgate {
namespace {

[[noreturn]] void refuse_size(std::uint64_t bytes, const std::string& cause) {
  throw Refusal(Refusal::Reason::request,
                fmt::format("{} cannot be written: {}. A mount takes data of any size",
                            format_size(bytes), cause));
}

}  // namespace

std::uint64_t Session::require_memory_for(std::uint64_t bytes) {
  const std::uint64_t room = sandbox_->free_memory();
  if (bytes <= room) return room;
  refuse_size(bytes,
              fmt::format("files count as memory, and the session has {} MiB free of its {} "
                          "(`memory_bytes`)",
                          room / kMebibyte, format_size(plan_.settings.limits.memory_bytes)));
}

void Session::write_inputs(const Request& request) {
  const std::string& standard_input = request.invocation.standard_input;
  if (request.inputs.empty() && standard_input.empty()) return;
  std::vector<const File*> files;
  std::uint64_t total = standard_input.size();
  for (const File& input : request.inputs) {
    files.push_back(&input);
    total += input.size();
  }
  if (total > kMebibyte) require_memory_for(total);
  sandbox_->write(files, request.invocation);
}

void Session::move_to_warmer_sandbox(const Request& cell, const Report& report) {
  // Copying more would take longer than most imports.
  constexpr std::uint64_t kMostBytes = 32 * kMebibyte;
  if (!gate_.placer().has_pools()) return;
  const guest::Listing listing = sandbox_->list("");
  Request with_files{cell.script};
  std::uint64_t bytes = 0;
  for (const guest::Entry& entry : listing.entries) {
    const ByteSource source = [this, entry](const ByteSink& sink) {
      for (std::uint64_t offset = 0; offset < entry.size; offset += guest::kPartBytes) {
        sink(sandbox_->read_part(entry.path, offset, deadline_).bytes);
      }
    };
    with_files.inputs.push_back({entry.path, "", entry.is_executable,
                                 entry.kind == guest::EntryKind::folder, source, entry.size});
    bytes += entry.size;
  }
  if (listing.is_truncated || bytes > kMostBytes) return;
  for (const File& input : cell.inputs) with_files.inputs.push_back({input.path});
  std::vector<const File*> files;
  files.reserve(listing.entries.size());
  for (std::size_t i = 0; i < listing.entries.size(); ++i) files.push_back(&with_files.inputs[i]);

  auto moved = before_start([&] {
    auto warm = gate_.warm_sandbox_for(*sandbox_, with_files, report, stop_.fd());
    if (warm) warm->sandbox.write(files, {}, deadline_);
    return warm;
  });
  // Whatever went wrong, the first sandbox still has everything.
  auto* warm = std::get_if<std::optional<Placed>>(&moved);
  if (warm == nullptr || !*warm) return;
  gate_.placer().dispose_of(std::exchange(*sandbox_, std::move((*warm)->sandbox)));
  const std::lock_guard lock(placement_mutex_);
  placement_ = std::move((*warm)->placement);
}

Result Session::write(Request request) {
  return call([&](Result& result) {
    request.script.path.clear();
    request.limits = plan_.settings.limits;
    admit(request, result);
    write_inputs(request);
  });
}

Result Session::read(const std::string& path) {
  return call(
      [&](Result& result) { result.outcome = sandbox_->read(workspace_path(path, "file")); });
}

Result Session::list(const std::string& path, guest::Listing& listing) {
  return call(
      [&](Result& /*result*/) { listing = sandbox_->list(workspace_folder(path, "folder")); });
}

Result Session::upload(File& file, const Upload& source) {
  return call([&](Result& /*result*/) {
    file.path = workspace_path(file.path, "file");
    const std::uint64_t size = file.stream_size;
    const std::uint64_t disk = plan_.settings.limits.disk_bytes;
    if (size > kMaxFileBytes)
      refuse_size(size, "a file holds at most " + format_size(kMaxFileBytes));
    if (size > disk) {
      refuse_size(
          size, fmt::format("the session's workspace holds {} (`disk_bytes`)", format_size(disk)));
    }
    const std::uint64_t most = std::min({kMaxFileBytes, disk, require_memory_for(size)});
    File streamed = file;
    streamed.stream = [&](const ByteSink& sink) { source(most, sink); };
    sandbox_->write({&streamed}, {}, deadline_);
  });
}

Result Session::download(const std::string& path,
                         const std::function<bool(const guest::Part&)>& receiver) {
  return call([&](Result& result) {
    const std::string plain = workspace_path(path, "file");
    guest::Part part = sandbox_->read_part(plain, 0, deadline_);
    const std::uint64_t size = part.size;
    if (part.is_missing || size > kMaxFileBytes) {
      result.outcome.missing_artifacts.push_back(
          {plain, part.is_missing ? part.absence : guest::Absence::over_limit});
      return;
    }
    for (std::uint64_t sent = 0;; part = sandbox_->read_part(plain, sent, deadline_)) {
      if (part.size != size ||
          part.bytes.size() != std::min<std::uint64_t>(size - sent, guest::kPartBytes)) {
        throw Refusal(Refusal::Reason::request, "the file changed while it was read");
      }
      sent += part.bytes.size();
      if (!receiver(part) || sent == size) return;
    }
  });
}

}  // namespace importgate
