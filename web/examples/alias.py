from os import path as p

print(p.exists("/etc/passwd"))
