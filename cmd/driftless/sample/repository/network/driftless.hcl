# An empty manifest is enough to make a directory a stack.
