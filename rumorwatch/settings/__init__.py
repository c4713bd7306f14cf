"""Every command and option, as typed settings with a file for each subject.

A subject's file declares frozen classes with the tools in `declaring`, and `parser` finds them.
Nothing here loads anything heavy, so that `--help` is quick.
"""
