# The R side of a race. racing.py loads this, then a script that defines one function for each task.
# A task's arguments are the arrays sent from Python, and it returns a list.

# The result of `work()`, and its median processor time in seconds after one run to warm up.
timed <- function(work, repeats = 3) {
  cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
  result <- work()
  seconds <- replicate(repeats, { gc(); start <- cpu(); work(); cpu() - start })
  list(result = result, seconds = median(seconds))
}

versions <- function() {
  packages <- c("glmnet", "survival")
  c(list(R = as.character(getRversion())),
    sapply(packages, function(name) as.character(packageVersion(name)), simplify = FALSE))
}

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[3]
shapes <- jsonlite::read_json(file.path(folder, "shapes.json"), simplifyVector = TRUE)
inputs <- Map(function(name, shape) {
  values <- readBin(file.path(folder, name), "double", prod(shape))
  if (length(shape) > 1) array(values, shape) else values
}, names(shapes), shapes)
source(arguments[1])
jsonlite::write_json(do.call(arguments[2], inputs), file.path(folder, "answer.json"),
                     digits = I(17), auto_unbox = TRUE)
