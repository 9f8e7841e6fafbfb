#include "analyzer/policy/packages.h"

#include <algorithm>
#include <array>

#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

struct Package {
  std::string_view name;
  std::string_view module;
};

// Also names that people take for a package's, such as `pytorch`.
constexpr auto kPackages = std::to_array<Package>({
    {"apache-airflow", "airflow"},
    {"argon2-cffi", "argon2"},
    {"beautifulsoup4", "bs4"},
    {"beautifulsoup", "bs4"},
    {"biopython", "Bio"},
    {"discord.py", "discord"},
    {"django-cors-headers", "corsheaders"},
    {"djangorestframework", "rest_framework"},
    {"dnspython", "dns"},
    {"faiss-cpu", "faiss"},
    {"faiss-gpu", "faiss"},
    {"gitpython", "git"},
    {"google-api-python-client", "googleapiclient"},
    {"google-auth", "google.auth"},
    {"google-cloud-storage", "google.cloud.storage"},
    {"grpcio", "grpc"},
    {"kafka-python", "kafka"},
    {"msgpack-python", "msgpack"},
    {"mysql-connector-python", "mysql.connector"},
    {"mysqlclient", "MySQLdb"},
    {"opencv", "cv2"},
    {"opencv-contrib-python", "cv2"},
    {"opencv-python", "cv2"},
    {"opencv-python-headless", "cv2"},
    {"paho-mqtt", "paho.mqtt"},
    {"pdfminer.six", "pdfminer"},
    {"pillow", "PIL"},
    {"protobuf", "google.protobuf"},
    {"psycopg2-binary", "psycopg2"},
    {"pycryptodome", "Crypto"},
    {"pycryptodomex", "Cryptodome"},
    {"pygithub", "github"},
    {"pygobject", "gi"},
    {"pyjwt", "jwt"},
    {"pynacl", "nacl"},
    {"pyopengl", "OpenGL"},
    {"pyopenssl", "OpenSSL"},
    {"pyserial", "serial"},
    {"pysocks", "socks"},
    {"pytables", "tables"},
    {"python-dateutil", "dateutil"},
    {"python-docx", "docx"},
    {"python-dotenv", "dotenv"},
    {"python-jose", "jose"},
    {"python-ldap", "ldap"},
    {"python-magic", "magic"},
    {"python-pptx", "pptx"},
    {"python-slugify", "slugify"},
    {"python-telegram-bot", "telegram"},
    {"pytorch", "torch"},
    {"pyusb", "usb"},
    {"pywavelets", "pywt"},
    {"pyyaml", "yaml"},
    {"pyzmq", "zmq"},
    {"scikit-image", "skimage"},
    {"scikit-learn", "sklearn"},
    {"scikit-optimize", "skopt"},
    {"tensorflow-cpu", "tensorflow"},
    {"umap-learn", "umap"},
    {"websocket-client", "websocket"},
    {"z3-solver", "z3"},
});

// clang-format off
constexpr auto kModules = std::to_array<std::string_view>({
    "Bio", "Crypto", "Cryptodome", "Cython", "IPython", "MySQLdb", "OpenGL", "OpenSSL", "PIL",
    "PyQt5", "PyQt6", "PySide6", "_cffi_backend", "aiohttp", "anyio", "attr", "attrs", "boto",
    "boto3", "botocore", "bs4", "celery", "certifi", "cffi", "click", "cloudpickle", "cryptography",
    "cv2", "cycler", "dask", "dateutil", "dill", "django", "dotenv", "fastapi", "flask", "grpc",
    "h5py", "httpx", "jax", "jinja2", "joblib", "jsonschema", "jwt", "keras", "lxml", "matplotlib",
    "mock", "mpl_toolkits", "mpmath", "networkx", "nltk", "numba", "numpy", "openpyxl", "orjson",
    "packaging", "pandas", "paramiko", "pexpect", "pip", "pkg_resources", "plotly", "polars",
    "psutil", "psycopg", "psycopg2", "pyarrow", "pydantic", "pygments", "pylab", "pymongo",
    "pytest", "pytz", "redis", "regex", "requests", "rich", "scipy", "seaborn", "setuptools",
    "simplejson", "six", "skimage", "sklearn", "sqlalchemy", "statsmodels", "sympy", "tensorflow",
    "toml", "tomli", "torch", "tqdm", "transformers", "typing_extensions", "ujson", "urllib3",
    "xarray", "xgboost", "yaml", "zmq",
});
// clang-format on

}  // namespace

std::optional<std::string_view> module_of_package(std::string_view package) {
  const std::string wanted = folded(package);
  for (const Package& known : kPackages) {
    if (known.name.size() == wanted.size() && folded(known.name) == wanted) return known.module;
  }
  return std::nullopt;
}

std::string advice_for_package(std::string_view package) {
  const std::string advice = "write the module's name, not the package's";
  if (const auto module = module_of_package(package)) return advice + ": " + backticked(*module);
  std::string guess(package);
  std::ranges::replace(guess, '-', '_');
  return advice + ": perhaps " + backticked(guess);
}

std::span<const std::string_view> well_known_modules() {
  return kModules;
}

}  // namespace importgate
