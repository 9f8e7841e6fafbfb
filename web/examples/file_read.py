import math
import os

descriptor = os.open("/etc/hostname", os.O_RDONLY)
print(os.read(descriptor, 100).decode())
print(math.pi)
