"""What a user runs, with only Python, FERRY_URL and FERRY_TOKEN. Its arguments are a certificate and a folder."""
import json
import sys
import time

import ferry

ELEMENT = """#!/usr/bin/python3 -u
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("Slurm job", os.environ["SLURM_JOB_ID"])
signal.sigwait([signal.SIGUSR1])
data = b"x" * 200_000_000
print("grown")
signal.sigwait([signal.SIGUSR1])
print("résultat", int(os.environ["LSB_JOBINDEX"]) ** 2)
"""


def memory_above(job, least):
    # Use has no events.
    while not ((use := job.use()) and not use["stale"] and use["memory_bytes"] > least):
        time.sleep(0.2)
    return use["memory_bytes"]


client = ferry.Client(verify=sys.argv[1])
array = client.submit(script=ELEMENT, array=range(1, 4), clusters="north", cwd=sys.argv[2])
elements = [array.element(index) for index in (1, 2, 3)]
outputs = [element.follow() for element in elements]
seen = [next(output) for output in outputs]
before = memory_above(elements[0], 0)
for element in elements:
    element.signal("USR1")
for number, output in enumerate(outputs):
    while "grown\n" not in seen[number]:
        seen[number] += next(output)

print("The gateway may be killed now.", flush=True)
input()
elements[1].cancel()
after = memory_above(elements[0], before + 150_000_000)
for element in elements[0], elements[2]:
    element.signal("USR1")
seen = [start + "".join(output) for start, output in zip(seen, outputs)]
array.wait()
json.dump({"memory": [before, after], "followed": seen, "collected": [element.output() for element in elements],
           "ends": [[record["state"], record["cluster"]] for record in array.elements()]}, sys.stdout)
