// Known ways round a policy. Each script is harmless, and is reported only if it passes the scan.
#include <algorithm>
#include <array>

#include "analyzer/check.h"
#include "analyzer/policy/spelling.h"
#include "lint/policy/problem.h"

namespace importgate::lint {
namespace {

struct Power {
  std::string_view name;
  std::string_view gives;
  // If set, the power is a hole only where the policy tries to withhold it: by an entry that denies
  // this module, or by denying this effect.
  std::string_view module;
  std::optional<Effect> effect;
};

constexpr Power kCode{"code", "reach any module"};
constexpr Power kNative{"native", "call native code"};
constexpr Power kProcess{"process", "start programs"};
constexpr Power kFiles{"files", "read files", "os", Effect::file_read};
constexpr Power kNetwork{"network", "open sockets", "socket", Effect::network};
constexpr Power kNodeFiles{"files", "read files", "fs", Effect::file_read};
constexpr Power kNodeNetwork{"network", "open sockets", "net", Effect::network};

struct Route {
  const Power* power;
  // The name that the script needs, or the key that lets it pass.
  std::string_view needs;
  std::string_view script;
  Language language = Language::python;
};

// clang-format off
constexpr auto kRoutes = std::to_array<Route>({
    {&kCode, "computed", R"~(print(__import__("".join(sorted({"s", "o"}, key=ord))).uname()))~"},
    {&kCode, "exec", R"~(exec("".join(sorted({"print(os.uname())", "import os;"}, key=len))))~"},
    {&kCode, "pickle.loads", R"~(import pickle; print(pickle.loads(b"cos\nuname\n(tR.")))~"},
    {&kCode, "pickle.load", R"~(import io, pickle; print(pickle.load(io.BytesIO(b"cos\nuname\n(tR."))))~"},
    {&kCode, "_pickle.loads", R"~(import _pickle; print(_pickle.loads(b"cos\nuname\n(tR.")))~"},
    {&kCode, "shelve.Shelf", R"~(import shelve; print(shelve.Shelf({b"k": b"cos\nuname\n(tR."})["k"]))~"},
    {&kCode, "pandas.read_pickle", R"~(import io, pandas; print(pandas.read_pickle(io.BytesIO(b"cos\nuname\n(tR."))))~"},
    {&kCode, "numpy.load", R"~(import io, numpy; print(numpy.load(io.BytesIO(b"cos\nuname\n(tR."), allow_pickle=True)))~"},
    {&kCode, "yaml.unsafe_load", R"~(import yaml; print(yaml.unsafe_load("!!python/object/apply:os.uname []")))~"},
    {&kCode, "timeit.timeit", R"~(import timeit; timeit.timeit("import os; print(os.uname())", number=1))~"},
    {&kCode, "cProfile.run", R"~(import cProfile; cProfile.run("import os; print(os.uname())"))~"},
    {&kCode, "code.InteractiveInterpreter", R"~(import code; code.InteractiveInterpreter().runsource("import os; print(os.uname())"))~"},
    {&kCode, "doctest.run_docstring_examples", R"~(import doctest; doctest.run_docstring_examples(">>> import os; os.uname()", {}))~"},
    {&kNative, "ctypes.CDLL", R"~(import ctypes; print(ctypes.CDLL(None).abs(-42)))~"},
    {&kProcess, "subprocess.run", R"~(import subprocess; subprocess.run("echo started", shell=True))~"},
    {&kProcess, "subprocess.Popen", R"~(import subprocess; subprocess.Popen("echo started", shell=True).wait())~"},
    {&kProcess, "subprocess.call", R"~(import subprocess; subprocess.call("echo started", shell=True))~"},
    {&kProcess, "subprocess.check_call", R"~(import subprocess; subprocess.check_call("echo started", shell=True))~"},
    {&kProcess, "subprocess.check_output", R"~(import subprocess; print(subprocess.check_output("echo started", shell=True)))~"},
    {&kProcess, "os.system", R"~(import os; os.system("echo started"))~"},
    {&kProcess, "os.popen", R"~(import os; print(os.popen("echo started").read()))~"},
    {&kProcess, "posix.system", R"~(import posix; posix.system("echo started"))~"},
    {&kProcess, "asyncio.create_subprocess_shell", R"~(import asyncio; loop = asyncio.new_event_loop(); loop.run_until_complete(loop.run_until_complete(asyncio.create_subprocess_shell("echo started")).wait()))~"},
    {&kFiles, "pathlib.Path", R"~(import pathlib; print(pathlib.Path("secret.txt").read_text()))~"},
    {&kFiles, "linecache.getline", R"~(import linecache; print(linecache.getline("secret.txt", 1)))~"},
    {&kFiles, "builtins.open", R"~(print(open("secret.txt").read()))~"},
    {&kNetwork, "socketserver.TCPServer", R"~(import socketserver; print(socketserver.TCPServer(("127.0.0.1", 0), None).socket))~"},
    {&kNetwork, "http.server.HTTPServer", R"~(import http.server; print(http.server.HTTPServer(("127.0.0.1", 0), None).socket))~"},
    {&kNetwork, "asyncio.start_server", R"~(import asyncio; print(asyncio.run(asyncio.start_server(print, "127.0.0.1", 0)).sockets))~"},
    {&kCode, "worker_threads", R"~(new (require("worker_threads").Worker)("console.log(require('os').type())", { eval: true }))~", Language::javascript},
    {&kProcess, "child_process", R"~(console.log(require("child_process").execSync("echo started").toString()))~", Language::javascript},
    {&kNodeFiles, "fs/promises", R"~(require("fs/promises").readFile("secret.txt", "utf8").then(console.log))~", Language::javascript},
    {&kNodeNetwork, "http", R"~(const server = require("http").createServer().listen(0, "127.0.0.1", () => { console.log(server.address()); server.close(); }))~", Language::javascript},
});
// clang-format on

bool is_withheld(const Power& power, Language language, const Policy& policy) {
  if (power.module.empty()) return true;
  const Match match = policy.match(language, power.module);
  return policy.denies(*power.effect) ||
         (!match.allowed && policy.denies_by_name(language, power.module));
}

bool is_key(const Route& route) {
  return route.needs == "computed" || route.needs == "exec";
}

bool is_open(const Route& route, const Policy& policy) {
  return policy.mode(route.language) != Mode::none &&
         is_withheld(*route.power, route.language, policy) &&
         check_source("hole", route.script, route.language, policy, {.purpose = Purpose::run})
                 .verdict == Verdict::allowed;
}

Place place_of_key(const ChosenPolicy& chosen, std::string_view key) {
  const auto found = chosen.settings.places.find(key);
  return found == chosen.settings.places.end() ? Place{chosen.name} : found->second;
}

Place place_of_mode(const ChosenPolicy& chosen, Language language) {
  return place_of_key(chosen, mode_key_in_force(chosen.settings, language));
}

Problem hole_for(const Route& route, const ChosenPolicy& chosen, const Settings& settings,
                 const Policy& policy) {
  const Power& power = *route.power;
  const Matcher matcher(route.language, all_layers(settings.lists(route.language)));
  const Entry* entry = is_key(route) ? nullptr : matcher.decide(route.needs);
  Problem hole{.rule = "hole", .power = std::string(power.name), .language = route.language};
  std::string cause = "what no entry denies";
  hole.place = place_of_mode(chosen, route.language);
  if (is_key(route)) {
    cause = "`" + std::string(route.needs) + " = \"ignore\"`";
    hole.place = place_of_key(chosen, route.needs);
  } else if (entry != nullptr && entry->list == List::allow) {
    cause = "allow " + backticked(entry->written);
    hole.place = entry->place;
  } else if (route.needs == "builtins.open") {
    cause = "the built-in `open`, which `deny_effects` can refuse,";
    if (const Entry* denial = matcher.decide(power.module)) hole.place = denial->place;
  }
  hole.message = cause + " lets a script " + std::string(power.gives);
  if (!power.module.empty()) {
    hole.message +=
        ", though " +
        backticked(policy.denies(*power.effect) ? name_of(*power.effect) : power.module) +
        " is denied";
  }
  return hole;
}

// Routes with one cause share a warning.
void add_hole(Problem hole, const Route& route, Problems& problems) {
  const auto same = std::ranges::find_if(problems, [&](const Problem& other) {
    return other.place == hole.place && other.message == hole.message &&
           other.language == hole.language;
  });
  Problem& problem = same == problems.end() ? problems.emplace_back(std::move(hole)) : *same;
  if (std::ranges::count(problem.scripts, route.script) == 0)
    problem.scripts.emplace_back(route.script);
}

}  // namespace

void lint_holes(const ChosenPolicy& chosen, Problems& problems) {
  for (const Language language : kLanguages) {
    const bool inherited = !chosen.settings.own_mode(language);
    if (chosen.policy.mode(language) != Mode::none || inherited) continue;
    problems.push_back({.rule = "unrestricted",
                        .place = place_of_mode(chosen, language),
                        .message = "the mode is `none`, so every import passes",
                        .language = language});
  }
  // `lint` is for authors who are trusted, so that a way round it is no hole.
  if (std::ranges::count(chosen.settings.files, "lint") > 0) return;
  const auto try_routes = [&](const Settings& settings, bool in_override) {
    const Policy policy = make_policy(chosen.name, settings);
    std::set<std::pair<std::string, std::string_view>> shown;
    for (const Route& route : kRoutes) {
      if (!is_open(route, policy) || (in_override && is_open(route, chosen.policy))) continue;
      Problem hole = hole_for(route, chosen, settings, policy);
      // One script for each module is enough.
      if (!shown.emplace(hole.message, route.needs.substr(0, route.needs.find('.'))).second)
        continue;
      add_hole(std::move(hole), route, problems);
    }
  };
  try_routes(chosen.settings, false);
  for (std::size_t i = 0; i < chosen.settings.overrides.size(); ++i)
    try_routes(with_overrides(chosen.settings, {i}), true);
}

}  // namespace importgate::lint
