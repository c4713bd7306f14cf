"""Replaying an archive, in process or into live workers."""
