#include "analyzer/python/effect_table.h"

#include <algorithm>
#include <array>
#include <string>

#include "analyzer/python/name_map.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

using enum Effect;
using enum Trigger;

struct Row {
  std::string_view owners;
  std::string_view members;
  Effect effect;
  Trigger trigger = call;
};

constexpr std::string_view kOs = "os posix nt";
constexpr std::string_view kOsPath = "os.path posixpath ntpath genericpath";
constexpr std::string_view kPaths = "pathlib.Path pathlib.PosixPath pathlib.WindowsPath";
constexpr std::string_view kConfigParsers =
    "configparser.ConfigParser configparser.RawConfigParser";
constexpr std::string_view kPyplot = "matplotlib.pyplot matplotlib.image pylab";

constexpr auto kRows = std::to_array<Row>({
    {"builtins io _io codecs", "open", file_read, mode},
    {"gzip bz2 lzma tarfile wave dbm compression.zstd", "open", file_read, mode},
    {"io _io", "FileIO", file_read, mode},
    {"gzip", "GzipFile", file_read, mode},
    {"bz2", "BZ2File", file_read, mode},
    {"lzma", "LZMAFile", file_read, mode},
    {"tarfile", "TarFile", file_read, mode},
    {"zipfile", "ZipFile", file_read, mode},
    {kPaths, "open", file_read, first_mode},
    {kOs, "open", file_read, flags},

    {kPaths, "read_text read_bytes copy copy_into", file_read},
    {"io _io", "open_code", file_read},
    {"tokenize shelve", "open", file_read},
    {kConfigParsers, "read", file_read},
    {"linecache", "getline getlines", file_read},
    {"filecmp", "cmp cmpfiles dircmp", file_read},
    {"fileinput", "input FileInput", file_read, path},
    {"shutil", "copy copy2 copyfile copytree make_archive unpack_archive", file_read},
    {"runpy", "run_path", file_read},
    {"xml.etree.ElementTree xml.dom.minidom xml.sax", "parse iterparse", file_read, path},
    {"sqlite3", "connect", file_read, path},
    {"numpy", "load loadtxt genfromtxt fromfile fromregex memmap", file_read, path},
    {"pandas",
     "read_csv read_table read_fwf read_excel read_json read_html read_xml read_parquet "
     "read_feather read_orc read_hdf read_pickle read_sas read_spss read_stata ExcelFile HDFStore",
     file_read, path},
    {kPyplot, "imread", file_read, path},
    {"scipy.io", "loadmat mmread", file_read, path},
    {"scipy.io.wavfile", "read", file_read, path},
    {"scipy.sparse", "load_npz", file_read, path},
    {"joblib torch", "load", file_read, path},
    {"PIL.Image", "open", file_read, path},

    {kPaths,
     "write_text write_bytes touch mkdir rmdir unlink rename replace chmod lchmod symlink_to "
     "hardlink_to copy copy_into move move_into",
     file_write},
    {kOs,
     "remove unlink rmdir removedirs mkdir makedirs mkfifo mknod rename renames replace link "
     "symlink chmod lchmod chown lchown truncate utime setxattr removexattr",
     file_write},
    {"shutil",
     "copy copy2 copyfile copymode copystat copytree move rmtree chown make_archive unpack_archive",
     file_write},
    {"tempfile",
     "mkstemp mkdtemp NamedTemporaryFile TemporaryFile SpooledTemporaryFile TemporaryDirectory",
     file_write},
    {"shelve", "open", file_write},
    {"logging", "FileHandler", file_write},
    {"logging", "basicConfig", file_write, log_file},
    {"logging.handlers", "RotatingFileHandler TimedRotatingFileHandler", file_write},
    {"urllib.request", "urlretrieve", file_write},
    {"sqlite3", "connect", file_write, path},
    {"numpy", "save savez savez_compressed savetxt memmap", file_write, path},
    {"pandas", "ExcelWriter HDFStore to_pickle", file_write, path},
    {kPyplot, "savefig imsave", file_write, path},
    {"scipy.io", "savemat mmwrite", file_write, path},
    {"scipy.io.wavfile", "write", file_write, path},
    {"scipy.sparse", "save_npz", file_write, path},
    {"joblib", "dump", file_write},

    {kPaths,
     "exists is_file is_dir is_symlink is_mount stat lstat iterdir glob rglob walk resolve "
     "absolute readlink samefile owner group cwd",
     file_inspect},
    {kOs, "getcwd getcwdb chdir listdir scandir walk fwalk stat lstat statvfs access readlink",
     file_inspect},
    {kOsPath,
     "exists lexists isfile isdir islink ismount getsize getmtime getatime getctime samefile "
     "realpath abspath",
     file_inspect},
    {"glob", "glob iglob", file_inspect},
    {"shutil", "disk_usage which", file_inspect},

    {kOs,
     "system popen fork forkpty kill killpg startfile posix_spawn posix_spawnp execl execle execlp "
     "execlpe execv execve execvp execvpe spawnl spawnle spawnlp spawnlpe spawnv spawnve spawnvp "
     "spawnvpe",
     process},
    {"subprocess", "run call check_call check_output Popen getoutput getstatusoutput", process},
    {"_posixsubprocess", "fork_exec", process},
    {"asyncio asyncio.subprocess", "create_subprocess_exec create_subprocess_shell", process},
    {"multiprocessing multiprocessing.pool", "Process Pool Manager", process},
    {"concurrent.futures concurrent.futures.process", "ProcessPoolExecutor", process},
    {"pty", "spawn fork", process},
    {"webbrowser", "open open_new open_new_tab", process},

    {"socket _socket",
     "socket create_connection create_server getaddrinfo getnameinfo gethostbyname "
     "gethostbyname_ex gethostbyaddr getfqdn",
     network},
    {"ssl", "get_server_certificate", network},
    {"urllib.request", "urlopen urlretrieve build_opener", network},
    {"http.client", "HTTPConnection HTTPSConnection", network},
    {"http.server", "HTTPServer ThreadingHTTPServer", network},
    {"socketserver", "TCPServer UDPServer ThreadingTCPServer ThreadingUDPServer", network},
    {"ftplib", "FTP FTP_TLS", network},
    {"smtplib", "SMTP SMTP_SSL", network},
    {"imaplib", "IMAP4 IMAP4_SSL", network},
    {"poplib", "POP3 POP3_SSL", network},
    {"telnetlib", "Telnet", network},
    {"xmlrpc.client", "ServerProxy", network},
    {"asyncio", "open_connection start_server", network},
    {"requests httpx", "get post put patch delete head options request stream", network},
    {"requests", "Session session", network},
    {"httpx", "Client AsyncClient", network},
    {"aiohttp", "ClientSession request", network},
    {"urllib3", "PoolManager request", network},
    {"sklearn.datasets",
     "fetch_20newsgroups fetch_california_housing fetch_covtype fetch_lfw_people "
     "fetch_olivetti_faces fetch_openml",
     network},

    {kOs, "environ environb", environment, touch},
    {kOs, "getenv getenvb putenv unsetenv getlogin get_exec_path", environment},
    {kOsPath, "expandvars expanduser", environment},
    {kPaths, "home expanduser", environment},
    {"getpass", "getuser", environment},

    {"ctypes", "cdll pydll windll oledll pythonapi", native, touch},
    {"ctypes", "CDLL PyDLL WinDLL OleDLL CFUNCTYPE PYFUNCTYPE cast memmove memset string_at",
     native},
    {"_ctypes", "dlopen", native},
    {"cffi", "FFI", native},
    {"numpy.ctypeslib", "load_library", native},

    {"pickle _pickle dill cloudpickle", "load loads Unpickler", deserialize},
    {"marshal", "load loads", deserialize},
    {"shelve", "open", deserialize},
    {"pandas", "read_pickle", deserialize},
    {"numpy", "load", deserialize, unpickling},
    {"joblib torch", "load", deserialize},
    {"yaml", "load load_all unsafe_load full_load", deserialize},
});

struct MethodRow {
  std::string_view methods;
  MethodRule rule;
};

constexpr auto kMethods = std::to_array<MethodRow>({
    {"read_text read_bytes", {"pathlib", {file_read, call}}},
    {"write_text write_bytes", {"pathlib", {file_write, call}}},
    {"iterdir rglob", {"pathlib", {file_inspect, call}}},
    {"to_csv to_excel to_feather to_hdf to_html to_json to_latex to_markdown to_orc to_parquet "
     "to_pickle to_stata to_xml",
     {"pandas", {file_write, path}}},
    {"save", {"PIL", {file_write, path}}},
    {"tofile", {"numpy array", {file_write, path}}},
    {"savefig", {"matplotlib pylab pandas seaborn", {file_write, path}}},
});

}  // namespace

std::vector<EffectRule> effects_of(std::string_view name) {
  static const auto rows_by_member = [] {
    NameMap<std::vector<const Row*>> rows;
    for (const Row& row : kRows) {
      for (const std::string_view member : split(row.members)) rows[member].push_back(&row);
    }
    return rows;
  }();
  std::vector<EffectRule> rules;
  const auto rows = rows_by_member.find(last_part(name));
  if (rows == rows_by_member.end() || name == last_part(name)) return rules;
  for (const Row* row : rows->second) {
    if (is_one_of(name.substr(0, name.rfind('.')), row->owners)) {
      rules.push_back({row->effect, row->trigger});
    }
  }
  return rules;
}

bool has_methods_with_effects(std::string_view library) {
  return std::ranges::any_of(
      kMethods, [&](const MethodRow& row) { return is_one_of(library, row.rule.libraries); });
}

const MethodRule* effect_of_method(std::string_view method) {
  static const auto by_name = [] {
    NameMap<const MethodRule*> rules;
    for (const MethodRow& row : kMethods) {
      for (const std::string_view name : split(row.methods)) rules.emplace(name, &row.rule);
    }
    return rules;
  }();
  const auto found = by_name.find(method);
  return found == by_name.end() ? nullptr : found->second;
}

std::optional<std::string_view> class_of_result(std::string_view callee) {
  if (is_one_of(callee, "io.BytesIO io.StringIO")) return kBufferClass;
  if (is_one_of(callee, kConfigParsers)) return "configparser.ConfigParser";
  if (!callee.starts_with("pathlib.")) return std::nullopt;
  const bool makes_path =
      is_one_of(callee.substr(0, callee.rfind('.')), kPaths) &&
      is_one_of(last_part(callee),
                "absolute cwd expanduser glob home iterdir joinpath readlink relative_to rename "
                "replace resolve rglob with_name with_stem with_suffix");
  if (makes_path || is_one_of(callee, kPaths)) return kPathClass;
  return std::nullopt;
}

bool matters_to_effects(std::string_view name) {
  return !effects_of(name).empty() || class_of_result(name).has_value();
}

}  // namespace importgate::python
