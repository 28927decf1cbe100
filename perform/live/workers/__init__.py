"""The child processes that run models, so that no note waits for one."""
