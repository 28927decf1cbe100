"""Child processes, and how we talk to them.

Each module builds on the one before: `streams` moves bytes, `pipe` moves messages, `child` starts
a process and kills it if it hangs, and `worker` runs jobs in a child that is replaced if it dies.
"""
