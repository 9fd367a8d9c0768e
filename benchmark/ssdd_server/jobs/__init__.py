"""Leases, waking and retries, for any kind of job. What a job does is said by its `executor.Queue`."""
