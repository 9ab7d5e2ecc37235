import os
import subprocess

import submitit


def square(home, n):
    return int(subprocess.check_output([f"{home}/square", str(n)]))


def main():
    executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
    executor.update_parameters(timeout_min=30, mem_gb=1, cpus_per_task=1, tasks_per_node=1)
    squares = executor.map_array(square, [os.getcwd()] * 2, [2, 3])
    # A task that exits leaves no result, so only sacct can tell submitit of its end.
    broken = executor.submit(os._exit, 3)
    print("total:", executor.submit(sum, [job.result() for job in squares]).result())
    print(f"failed: {type(broken.exception()).__name__}, {broken.state}")


if __name__ == "__main__":
    main()
