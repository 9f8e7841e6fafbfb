#include "gate/sandbox/guest_client.h"

#include <fmt/format.h>

#include "analyzer/report/safe_text.h"
#include "gate/base/text.h"
#include "gate/refusal.h"
#include "gate/units.h"

namespace importgate {

using Reason = Refusal::Reason;

std::vector<std::string> GuestClient::boot(const guest::Setup& setup,
                                           std::chrono::system_clock::time_point since) {
  instance_.channel().set_timeout(kStepTime);
  instance_.channel().send(setup);
  const auto on_host = [&](const std::vector<std::string>& in_sandbox) {
    std::vector<std::string> paths;
    for (const std::string& path : in_sandbox) {
      if (auto found = spec_.runtime->filesystem.host_path_of(path)) paths.push_back(*found);
    }
    return paths;
  };
  const auto ready = receive_reply().as<guest::Ready>();
  spec_.runtime->packages->watch(on_host(ready.loaded_folders), since);
  return on_host(ready.files_in_use);
}

bool GuestClient::answer(const wire::Frame& frame, std::span<const Service> services) {
  if (!guest::is_question(frame.type)) return false;
  Channel& channel = instance_.channel();
  std::optional<std::string> text;
  for (const Service& service : services) {
    if (!text) text = service(frame);
  }
  if (!text && spec_.runtime_service != nullptr) {
    text = spec_.runtime_service->answer(frame, spec_, channel.cancel_fd());
  }
  channel.post(guest::Answer{std::move(text).value_or("+")});
  return true;
}

wire::Frame GuestClient::receive_reply(std::span<const Service> services) {
  wire::Frame frame = instance_.channel().receive();
  while (answer(frame, services)) frame = instance_.channel().receive();
  if (frame.is<guest::Failure>()) refuse_for(frame.as<guest::Failure>());
  return frame;
}

void GuestClient::refuse_for(const guest::Failure& failure) {
  // A limit that was reached is the truer cause.
  if (!instance_.usage()) throw ChannelClosed();
  const std::string cause = one_line(failure.message);
  switch (failure.fault) {
    case guest::Fault::interpreter:
      if (spec_.interpreter.variables.empty()) throw Refusal(Reason::environment, cause);
      throw Refusal(Reason::request, "with the request's variables, " + cause);
    case guest::Fault::unfit:
      throw UnfitForTemplate(cause);
    case guest::Fault::inputs:
      throw Refusal(Reason::request, "the files cannot be put in the workspace: " + cause);
    case guest::Fault::no_room:
      throw Refusal(Reason::request,
                    fmt::format("the files cannot be put in the workspace: No space left of its {} "
                                "(`disk_bytes`). A file that is replaced needs room for both "
                                "versions. Remove files, raise the limit, or use a mount",
                                format_size(spec_.disk_bytes)));
    case guest::Fault::working_folder:
      throw Refusal(Reason::request, "the command's working folder cannot be entered: " + cause);
    default:
      throw Refusal(Reason::isolation, "a wall of the sandbox does not stand: " + cause);
  }
}

Instance::Ending GuestClient::destroy() {
  Instance::Ending ending = instance_.destroy();
  if (instance_.channel().has_timed_out() && ending.usage && ending.usage->breach == Breach::none) {
    ending.usage->breach = Breach::deadline;
  }
  return ending;
}

void GuestClient::refuse_for_collapse() {
  const auto [usage, diagnostics] = destroy();
  const Breach breach = usage ? usage->breach : Breach::none;
  if (usage && usage->was_crowded_out) {
    throw Refusal(Reason::capacity,
                  "the daemon's container has no memory for another sandbox. Nothing ran: try "
                  "again shortly");
  }
  if (breach == Breach::memory) {
    throw Refusal(Reason::request,
                  fmt::format("the memory limit of {} does not hold the sandbox, the interpreter "
                              "and the input files: raise it",
                              format_size(spec_.memory_bytes)));
  }
  std::string cause = one_line(diagnostics);
  if (breach == Breach::deadline) cause = "no answer in " + format_seconds(kStepTime);
  if (cause.empty()) cause = "it was killed";
  throw Refusal(Reason::isolation, fmt::format("the sandbox did not start ({}). {}", cause,
                                               spec_.backend->remedy_for(cause)));
}

std::string one_line(std::string_view diagnostics) {
  std::string line;
  for (const std::string_view part : split_fields(diagnostics.substr(0, 2048), '\n')) {
    if (!part.empty()) line += (line.empty() ? "" : "; ") + escape_controls(part);
  }
  return line;
}

}  // namespace importgate
