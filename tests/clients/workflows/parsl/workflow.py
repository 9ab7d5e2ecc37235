import os
import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import LSFProvider, SlurmProvider

PATIENCE = 600


def executor(label, worker_init=""):
    common = {"cores_per_node": 1, "walltime": "00:30:00", "worker_init": worker_init}
    if sys.argv[1] == "lsf":
        provider = LSFProvider(request_by_nodes=False, cores_per_block=1, **common)
    else:
        # Both executors' jobs must fit on the one host.
        provider = SlurmProvider(exclusive=False, launcher=SrunLauncher(), **common)
    return HighThroughputExecutor(
        label=label, address="127.0.0.1", max_workers_per_node=1, provider=provider
    )


@parsl.python_app(executors=["sound"])
def square(home, n):
    import subprocess

    return int(subprocess.check_output([f"{home}/square", str(n)]))


@parsl.python_app(executors=["sound"])
def add(first, second):
    return first + second


@parsl.python_app(executors=["broken"])
def never():
    pass


def main():
    # The job of the second executor ends before it has a worker, so only the scheduler can tell Parsl.
    executors = [executor("sound"), executor("broken", worker_init="exit 3")]
    with parsl.load(parsl.Config(executors=executors, strategy_period=1, usage_tracking=0)):
        doomed = never()
        print("total:", add(square(os.getcwd(), 2), square(os.getcwd(), 3)).result(PATIENCE))
        failure = doomed.exception(PATIENCE)
        (block,) = executors[1].status_facade.values()
        print(f"failed: {type(failure).__name__}, block {block.state.name}")


if __name__ == "__main__":
    main()
