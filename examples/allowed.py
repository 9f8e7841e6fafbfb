import math

total = sum([3, 4, 5])
print(math.sqrt(3 * total))
