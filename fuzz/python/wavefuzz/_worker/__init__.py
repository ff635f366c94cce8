"""The Python half of a worker. The engine runs the job, and asks this code for what it needs."""
