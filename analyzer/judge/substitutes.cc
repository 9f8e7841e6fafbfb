#include "analyzer/judge/substitutes.h"

#include <algorithm>
#include <array>
#include <span>

#include "analyzer/network/grants.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

// Each list of names has spaces between them. The first row that applies is taken.
struct Row {
  // A name covers all below it, `name*` all that starts so, and `name$` only itself.
  std::string_view refused;
  std::string_view advice;
  // The policy must allow all of these.
  std::string_view needs = {};
  // And none of these, where the advice says that a thing cannot be done at all.
  std::string_view unless = {};
};

// In `needs`: the policy denies neither `open` nor an effect on files.
constexpr std::string_view kFiles = "<files>";
// In `needs`: the policy grants a host or route, and does not deny the effect `network`.
constexpr std::string_view kGrants = "<grants>";

constexpr std::string_view kPathClasses = "pathlib$ pathlib.Path pathlib.PosixPath";
constexpr std::string_view kListing = "glob os.listdir os.scandir os.walk";
constexpr std::string_view kMakingFolders = "os.makedirs os.mkdir";
constexpr std::string_view kCopying = "shutil.copy shutil.copy2 shutil.copyfile";
constexpr std::string_view kWorkers =
    "multiprocessing concurrent.futures.process concurrent.futures.ProcessPoolExecutor "
    "joblib.Parallel joblib.delayed";
constexpr std::string_view kHttpClients =
    "aiohttp http.client httpx requests urllib.request urllib3";
constexpr std::string_view kNoNetwork = "the network cannot be used, so take the data as input";

constexpr auto kPython = std::to_array<Row>({
    // Files
    {kPathClasses, "read and write files with open(), and use os.path.join and os.path.exists",
     "<files> os.path.join os.path.exists"},
    {kPathClasses, "read and write files with open()", kFiles},
    {kPathClasses, "do without files"},
    {"os$ os.path shutil$", "for files and folders, use pathlib.Path", "<files> pathlib.Path"},
    {kListing, "use iterdir, glob or rglob of a pathlib.Path", "<files> pathlib.Path"},
    {kListing, "folders cannot be listed, so open each file by its name", kFiles, kListing},
    {kMakingFolders, "use mkdir of a pathlib.Path", "<files> pathlib.Path"},
    {kMakingFolders, "folders cannot be made, so write files in the working folder", kFiles,
     kMakingFolders},
    {"os.chmod os.getcwd os.remove os.rename os.replace os.rmdir os.stat os.unlink shutil.move",
     "use pathlib.Path, which has chmod, cwd, rename, rmdir, stat and unlink",
     "<files> pathlib.Path"},
    {"os.getcwd", "use os.path.abspath('.')", "<files> os.path.abspath"},
    {kCopying, "use shutil.copy", "<files> shutil.copy"},
    {kCopying, "read one file and write the other, with open()", kFiles},
    {"shutil$", "to copy a file, read it and write the copy with open()", kFiles},
    {"tempfile", "open() a file in the working folder", kFiles},
    {"tempfile", "use io.StringIO or io.BytesIO", "io.StringIO io.BytesIO"},

    // Processes
    {"multiprocessing.cpu_count", "use os.cpu_count", "os.cpu_count"},
    {kWorkers, "use concurrent.futures.ThreadPoolExecutor, or a loop",
     "concurrent.futures.ThreadPoolExecutor"},
    {kWorkers, "use a loop"},
    {"subprocess os.system os.popen os.exec* os.spawn* os.posix_spawn* os.fork* pty pexpect sh "
     "asyncio.subprocess asyncio.create_subprocess_*",
     "no program can be started, so do the work in Python", "", "subprocess.run os.system"},

    // The network
    {"sklearn.datasets.fetch_*", "it downloads, so use a load_* or make_* of sklearn.datasets",
     "sklearn.datasets.load_iris sklearn.datasets.make_blobs"},
    {"socket.gethostname", "use platform.node", "platform.node"},
    {"socket.inet_*", "use ipaddress", "ipaddress"},
    {kHttpClients, "use urllib.request", "<grants> urllib.request.urlopen"},
    {"socket ssl asyncio.open_connection", "only HTTP leaves the sandbox, so use urllib.request",
     "<grants> urllib.request.urlopen"},
    {kHttpClients, "the policy grants hosts, but allows no HTTP client, so take the data as input",
     kGrants, kHttpClients},
    {kHttpClients, kNoNetwork, "", kHttpClients},
    {"socket socketserver ssl ftplib imaplib poplib smtplib telnetlib http.server "
     "asyncio.open_connection asyncio.start_server",
     "no socket can be opened, so take the data as input, and print the result", "",
     "socket.socket"},

    // Native code and deserialisation
    {"ctypes cffi numpy.ctypeslib numpy.f2py",
     "native code cannot be called, so write it in Python", "", "ctypes.CDLL cffi.FFI"},
    {"pandas.read_pickle", "keep tables with to_csv and pandas.read_csv", "pandas.read_csv"},
    {"joblib.load", "fit the model again, or keep its arrays with numpy.savez and numpy.load",
     "<files> numpy.savez numpy.load"},
    {"yaml.unsafe_load* yaml.UnsafeLoader yaml.CUnsafeLoader", "use yaml.safe_load",
     "yaml.safe_load"},
    {"pickle cloudpickle dill jsonpickle marshal shelve", "keep the data with json", "json"},

    // The interpreter, and tools
    {"os.environ os.getenv", "variables cannot be read, so write the value in the script", "",
     "os.environ os.getenv"},
    {"sys$ sys.stdin sys.stdout sys.exit", "use input(), print() and `raise SystemExit`", "",
     "sys.stdin sys.stdout"},
    {"platform$ platform.python_version platform.system", "use sys.version and sys.platform",
     "sys.version sys.platform"},
    {"cProfile profile timeit", "use time.perf_counter", "time.perf_counter"},
    {"asyncio.get_event_loop asyncio.new_event_loop", "use asyncio.run", "asyncio.run"},
    {"logging.config logging.handlers", "use logging.basicConfig", "logging.basicConfig"},
    {"unittest.mock", "write a small class or function to stand in"},
    {"doctest pytest", "use unittest.TestCase, or assert", "unittest.TestCase unittest.main"},
    {"doctest pytest unittest$", "use assert"},
    {"pytz", "use zoneinfo", "zoneinfo"},
    {"tqdm", "use a plain loop"},
});

constexpr std::string_view kNodeNetwork = "dgram dns http http2 https net tls";

constexpr auto kNode = std::to_array<Row>({
    {"fs$ fs/readFileSync", "files cannot be used; for standard input, use readline", "readline",
     "fs/readFileSync fs/promises"},
    {"fs$ fs/readFileSync readline", "for standard input, use the global process.stdin", "",
     "fs/readFileSync fs/promises"},
    {"process$", "use the global `process`, which needs no import"},
    {"child_process cluster", "no program can be started, so do the work in JavaScript", "",
     "child_process/spawn"},
    {"dgram dns http$ http2$ https$ net tls", "only HTTP leaves the sandbox, so use fetch",
     kGrants},
    {kNodeNetwork, "no socket can be opened, so take the data as input, and print the result", "",
     "net/connect"},
    {"test", "use assert", "assert"},
});

std::span<const Row> rows_of(Language language) {
  switch (language) {
    case Language::python:
      return kPython;
    case Language::javascript:
      return kNode;
  }
  unknown_enumerator();
}

bool covers(std::string_view entry, std::string_view name, char separator) {
  const std::string_view stem = entry.substr(0, entry.size() - 1);
  if (entry.ends_with('$')) return name == stem;
  if (entry.ends_with('*')) return name.starts_with(stem);
  return name.starts_with(entry) &&
         (name.size() == entry.size() || name[entry.size()] == separator);
}

bool allows_files(const Policy& policy) {
  return !policy.denies(Effect::file_read) && !policy.denies(Effect::file_write) &&
         !policy.denies(Effect::file_inspect) &&
         !policy.denies_by_name(Language::python, "builtins.open");
}

bool has_grants(const Policy& policy) {
  return policy.network() != nullptr && !policy.network()->is_empty() &&
         !policy.denies(Effect::network);
}

}  // namespace

std::optional<Substitute> substitute_for(const Policy& policy, Language language,
                                         std::string_view name) {
  name = without_scheme(language, name);
  const char separator = separator_of(language);
  const auto is_allowed = [&](std::string_view other) {
    if (other == kGrants) return has_grants(policy);
    return other == kFiles ? allows_files(policy) : policy.match(language, other).allowed;
  };
  for (const Row& row : rows_of(language)) {
    for (const std::string_view entry : split(row.refused)) {
      if (covers(entry, name, separator) && std::ranges::all_of(split(row.needs), is_allowed) &&
          std::ranges::none_of(split(row.unless), is_allowed)) {
        return Substitute{row.advice, entry.find(separator) != std::string_view::npos};
      }
    }
  }
  return std::nullopt;
}

}  // namespace importgate
