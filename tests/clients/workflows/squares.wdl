version 1.0

workflow squares {
  scatter (n in [2, 3]) {
    call square { input: n = n }
  }
  call add { input: numbers = square.result }
  call broken { input: total = add.result }
}

task square {
  input { Int n }
  command <<< "$WORKFLOW_FOLDER"/square ~{n} >>>
  output { Int result = read_int(stdout()) }
}

task add {
  input { Array[Int] numbers }
  command <<< echo $((~{sep=" + " numbers})) >>>
  output { Int result = read_int(stdout()) }
}

# It also kills the script that would store its exit code, so only the scheduler can tell of its end.
task broken {
  input { Int total }
  command <<< kill -KILL 0 >>>
}
