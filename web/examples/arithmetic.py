from math import sqrt

total = sum([3, 4, 5])
print(f"{sqrt(3 * total):g}")
