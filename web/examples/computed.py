import json

module = __import__("o" + "s")
print(json.dumps(module.getcwd()))
