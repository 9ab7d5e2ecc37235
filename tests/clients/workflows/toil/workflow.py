import os
import subprocess
import sys

from toil.common import Toil
from toil.job import Job
from toil.leader import FailedJobsException


def square(home, n):
    return int(subprocess.check_output([f"{home}/square", str(n)]))


def add(home, squares):
    with open(f"{home}/total", "w") as file:
        file.write(str(sum(squares)))


def broken():
    raise RuntimeError("this job is meant to fail")


def main():
    home = os.getcwd()
    root = Job()
    two = root.addChildFn(square, home, 2)
    three = two.addChildFn(square, home, 3)
    three.addChildFn(add, home, [two.rv(), three.rv()])
    root.addChildFn(broken)

    os.mkdir("work")
    options = Job.Runner.getDefaultArgumentParser().parse_args(
        f"store --batchSystem {sys.argv[1]} --statePollingWait 1 --retryCount 0 --workDir work "
        "--disableCaching --defaultMemory 2G --defaultDisk 1M".split()
    )
    try:
        with Toil(options) as toil:
            toil.start(root)
    except FailedJobsException as failure:
        # It also names the jobs that wait for the one that failed.
        print("failed:", "broken" if "'broken'" in str(failure) else failure)
    else:
        sys.exit("Toil reported no failure")
    with open("total") as file:
        print("total:", file.read())


if __name__ == "__main__":
    main()
