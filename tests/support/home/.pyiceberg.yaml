# Found before the user's own file, which tests must not read.
default-catalog: default
