import os
import sys

from nipype import Function, MapNode, Node, Workflow


# Nipype sends the text of each function to its job, so each has its own imports.
def square(home, n):
    import subprocess

    return int(subprocess.check_output([f"{home}/square", str(n)]))


def add(home, squares):
    with open(f"{home}/total", "w") as file:
        file.write(str(sum(squares)))


# Nipype's script catches the exception, and would then let its job succeed.
def broken():
    import atexit
    import os

    atexit.register(os._exit, 3)
    raise RuntimeError("this job is meant to fail")


def main():
    # Otherwise it asks a server for its latest version.
    os.environ["NIPYPE_NO_ET"] = "1"
    home = os.getcwd()
    squares = MapNode(Function(function=square), name="square", iterfield="n")
    squares.inputs.trait_set(home=home, n=[2, 3])
    total = Node(Function(function=add), name="add")
    total.inputs.home = home

    workflow = Workflow("squares", base_dir=home)
    workflow.config["execution"].update(poll_sleep_duration=1, crashfile_format="txt")
    workflow.connect(squares, "out", total, "squares")
    workflow.add_nodes([Node(Function(function=broken), name="broken")])
    try:
        workflow.run(plugin=sys.argv[1].upper())
    except RuntimeError as failure:
        print("failed:", failure)
    else:
        sys.exit("Nipype reported no failure")
    with open("total") as file:
        print("total:", file.read())


if __name__ == "__main__":
    main()
