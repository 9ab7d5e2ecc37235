import os
import signal
import subprocess

import submitit


def square(home, n):
    return int(subprocess.check_output([f"{home}/square", str(n)]))


class Add(submitit.helpers.Checkpointable):
    """On its first run it gets the warning of its time limit, and so requeues its own job."""

    warned = False

    def __call__(self, numbers):
        if not self.warned:
            self.warned = True
            signal.raise_signal(signal.SIGUSR2)
        return sum(numbers), os.environ["SLURM_RESTART_COUNT"]


def main():
    executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
    executor.update_parameters(timeout_min=30, mem_gb=1, cpus_per_task=1, tasks_per_node=1)
    squares = executor.map_array(square, [os.getcwd()] * 2, [2, 3])
    # A task that exits leaves no result, so only sacct can tell submitit of its end.
    broken = executor.submit(os._exit, 3)
    total, restarts = executor.submit(Add(), [job.result() for job in squares]).result()
    assert restarts == "1", restarts
    print("total:", total)
    print(f"failed: {type(broken.exception()).__name__}, {broken.state}")


if __name__ == "__main__":
    main()
