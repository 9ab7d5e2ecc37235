options(clustermq.scheduler = commandArgs(trailingOnly = TRUE), clustermq.host = "127.0.0.1")
library(clustermq)

square <- function(n, program) as.integer(system2(program, n, stdout = TRUE))
squares <- Q(square, n = 2:3, const = list(program = normalizePath("square")), n_jobs = 2)

# clustermq never asks the scheduler about a worker, and gives up when all are silent. So the one
# that fails is alone, and has shown that it has started.
pool <- workers(n_jobs = 1)
writeLines(paste("total:", Q(function(x) sum(unlist(x)), x = list(squares), workers = pool)))
failure <- tryCatch(Q(function(x) quit(status = x), x = 3, workers = pool, timeout = 10),
                    error = conditionMessage)
writeLines(paste("failed:", failure))
